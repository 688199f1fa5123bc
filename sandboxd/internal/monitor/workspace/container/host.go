package container

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/launcher"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/message"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/overlay"
	"github.com/sandboxd/sandboxd/seccomp"
)

// The launcher works in the workspace's cgroup, so that a fork's files are charged
// to it. Until it is done, the cgroup has this much more.
const (
	launchBytes     = 64 << 20
	launchProcesses = 64
)

// Config is what a Host shares with the rest of the daemon.
type Config struct {
	Cgroups cgroups.Tree
	UIDs    *isolate.UIDs
	// CopyFilter is seccomp.Workspace. It confines copies, which a container's own filter might not let work.
	CopyFilter *seccomp.Filter
	Log        *slog.Logger
}

// Host makes containers. It is safe for concurrent use.
type Host struct {
	Config
	spawner *launcher.Spawner
}

// Spec describes a container.
type Spec struct {
	// Root must stay open until the container is destroyed.
	Root *rootfs.Root
	// Superuser runs commands as root of the user namespace, and Loopback brings that interface up.
	Superuser, Loopback bool
	// Filter must be seccomp.Workspace or another that is unsupervised.
	Filter *seccomp.Filter
	// Limits has Memory, Disk, Inodes and Processes set.
	Limits api.WorkspaceLimits
	CPUs   []int
	// From is a container with the same Root and Superuser, whose files are copied.
	// It may have stopped, but must not be destroyed meanwhile.
	From *Container
}

// NewHost starts no process yet.
func NewHost(cfg Config) *Host {
	return &Host{Config: cfg, spawner: launcher.NewSpawner(cfg.UIDs.Claims())}
}

// Close must follow the Destroy of every container.
func (h *Host) Close() error {
	h.spawner.Close()
	return nil
}

// Create returns a container that runs. The caller must destroy it.
func (h *Host) Create(ctx context.Context, spec Spec) (*Container, error) {
	if spec.Limits.Disk <= 0 || spec.Limits.Inodes <= 0 || len(spec.CPUs) == 0 || spec.Filter == nil {
		return nil, errors.New("a workspace needs caps on its files, cores and a filter")
	}
	c := &Container{
		superuser: spec.Superuser, filter: spec.Filter, copyFilter: h.CopyFilter,
		stopped: make(chan struct{}), pace: newPace(),
	}
	if err := h.build(ctx, c, spec); err != nil {
		err = c.explain(err, spec.Limits)
		if cleanupErr := c.Destroy(); cleanupErr != nil {
			h.Log.Error("clean up a workspace that did not start", "error", cleanupErr)
		}
		return nil, err
	}
	go c.watch()
	return c, nil
}

func (h *Host) build(ctx context.Context, c *Container, spec Spec) (err error) {
	if c.uids, err = h.UIDs.LeaseRange(); err != nil {
		return err
	}
	if c.group, err = h.Cgroups.New(); err != nil {
		return err
	}
	limit := func(moreBytes int64, moreProcesses int) error {
		return c.group.Limit(cgroups.Limits{
			MemoryBytes: int64(spec.Limits.Memory) + moreBytes, Processes: spec.Limits.Processes + moreProcesses,
			CPUs: spec.CPUs, KillOne: true, Sockets: spec.Loopback,
		})
	}
	if err := limit(launchBytes, launchProcesses); err != nil {
		return err
	}
	if c.store, err = overlay.NewStore(int64(spec.Limits.Disk), spec.Limits.Inodes); err != nil {
		return err
	}
	if err := h.launch(ctx, c, spec); err != nil {
		return err
	}
	// Init is not one of the workspace's own processes.
	if err := limit(0, 1); err != nil {
		return err
	}
	if now, err := c.group.Current(); err != nil || now.OOMKills > 0 {
		return errors.Join(errors.New("init was killed"), err)
	}
	return nil
}

func (h *Host) launch(ctx context.Context, c *Container, spec Spec) (err error) {
	plan := launcher.Plan{
		IDs: c.ids(), Superuser: spec.Superuser, Loopback: spec.Loopback, OfHost: !spec.Root.IsImage(),
		Inodes: spec.Limits.Inodes, CPUs: spec.CPUs,
	}
	files := launcher.Files{Store: c.store}
	if spec.From != nil {
		plan.FromIDs, files.From = spec.From.ids(), spec.From.store
	}
	if files.Lower, err = spec.Root.Clone(); err != nil {
		return err
	}
	if c.control, files.Control, err = message.Pair(); err == nil {
		c.handles, err = h.spawner.Launch(ctx, c.group.Entry(), plan, files)
	}
	message.CloseAll(files.Lower, files.Control)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, c.control.Close)()
	if text, _, err := c.control.Receive(make([]byte, 4096)); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("wait for init: %w", err))
	} else if string(text) != initReady {
		return fmt.Errorf("init says %q", text)
	}
	return nil
}

// explain names the limit that kept a container from starting, if one did.
func (c *Container) explain(err error, limits api.WorkspaceLimits) error {
	switch {
	case errors.Is(err, overlay.ErrNoRoom):
		return refuse(api.CodeInvalidRequest, "the workspace's files do not fit in %v and %d inodes: raise its disk or inode limit",
			limits.Disk, limits.Inodes)
	case errors.Is(err, overlay.ErrTooDeep):
		return refuse(api.CodeInvalidRequest, "a workspace whose directories nest more than %d deep cannot be forked", overlay.MaxDepth)
	case c.group != nil:
		if now, _ := c.group.Current(); now.OOMKills > 0 || errors.Is(err, unix.EBUSY) && now.MemoryBytes > int64(limits.Memory) {
			return refuse(api.CodeInvalidRequest, "the workspace's files do not fit in %v of memory: raise its memory limit", limits.Memory)
		}
	}
	return fmt.Errorf("make a workspace: %w", err)
}

func refuse(code api.ErrorCode, format string, args ...any) error {
	return &api.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Main must come first in the daemon's main function, and in TestMain of tests that
// make containers. It does not return in the processes that those start.
func Main() {
	if os.Getenv(launcher.InitEnv) != "" {
		os.Exit(copierMain())
	}
	launcher.Main()
}
