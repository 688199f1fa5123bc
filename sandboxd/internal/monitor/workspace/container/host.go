package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/copier"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/launcher"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/overlay"
	"github.com/sandboxd/sandboxd/seccomp"
)

// The launcher works in the workspace's cgroup, so that a fork's files are charged
// to it. Until it is done, the cgroup has this much more.
const (
	launchBytes     = 64 << 20
	launchProcesses = 64
)

// Host answers the monitor's requests about workspaces. It is safe for concurrent use.
type Host struct {
	*monitor.Monitor
	spawner *launcher.Spawner
	// ownFilter also confines copies, which a container's filter might not let work.
	ownFilter func() (*seccomp.Filter, error)
	live      atomic.Int64
}

// spec is a request with what it names.
type spec struct {
	protocol.CreateWorkspace
	root *rootfs.Root
	from *Container
}

// NewHost starts no process yet.
func NewHost(m *monitor.Monitor) monitor.Workspaces {
	return &Host{Monitor: m, spawner: launcher.NewSpawner(m.UIDs.Claims()), ownFilter: sync.OnceValues(seccomp.Workspace)}
}

// Close must follow the release of every container.
func (h *Host) Close() error {
	h.spawner.Close()
	return nil
}

// Create makes a container that runs.
func (h *Host) Create(ctx context.Context, q protocol.CreateWorkspace) (protocol.Handle, error) {
	c := &Container{superuser: q.Superuser, stopped: make(chan struct{}), live: &h.live}
	s := spec{CreateWorkspace: q}
	err := h.admit(c, &s)
	if err == nil {
		err = h.WithRoot(q.Setup, q.Image, func(setup *monitor.Setup, root *rootfs.Root) error {
			if err := h.findFilters(c, setup, q.Policy); err != nil {
				return err
			}
			if s.root = root; s.from == nil {
				return h.build(ctx, c, s)
			}
			return s.from.use(func() error { return h.build(ctx, c, s) })
		})
	}
	if err != nil {
		err = c.explain(err, q.Limits)
		if cleanupErr := c.Release(); cleanupErr != nil {
			h.Log.Error("clean up a workspace that did not start", "error", cleanupErr)
		}
		return 0, err
	}
	go c.watch()
	return h.Handles.Add(c)
}

// admit counts the container, and holds it against the plan.
func (h *Host) admit(c *Container, s *spec) (err error) {
	plan := h.Plan().Workspaces
	l, most := s.Limits, plan.Max
	if h.live.Add(1) > int64(plan.MaxCount) || s.Superuser && !plan.AllowRoot || len(s.CPUs) == 0 ||
		min(l.Memory, l.Disk, int64(l.Inodes), int64(l.Processes)) <= 0 ||
		l.Memory > most.Memory || l.Disk > most.Disk || l.Inodes > most.Inodes || l.Processes > most.Processes {
		return errors.New("it is beyond the bounds of the configuration")
	}
	if err := monitor.CheckCPUs(s.CPUs, plan.CPUs); err != nil {
		return err
	}
	if s.From != 0 {
		s.from, err = monitor.Find[*Container](&h.Handles, s.From)
	}
	return err
}

func (h *Host) findFilters(c *Container, setup *monitor.Setup, policy string) (err error) {
	if c.copyFilter, err = h.ownFilter(); err != nil || policy == "" {
		c.filter = c.copyFilter
		return err
	}
	named, err := setup.Filter(policy)
	if err == nil {
		c.filter = named.Unsupervised()
	}
	return err
}

// Await returns once a container has stopped.
func (h *Host) Await(ctx context.Context, q protocol.AwaitWorkspace) (none wire.None, err error) {
	c, err := monitor.Find[*Container](&h.Handles, q.Workspace)
	if err != nil {
		return none, err
	}
	select {
	case <-c.stopped:
	case <-ctx.Done():
	}
	return none, ctx.Err()
}

// Measure says what a container uses.
func (h *Host) Measure(_ context.Context, q protocol.MeasureWorkspace) (protocol.WorkspaceUsage, error) {
	c, err := monitor.Find[*Container](&h.Handles, q.Workspace)
	if err != nil {
		return protocol.WorkspaceUsage{}, err
	}
	return c.usage()
}

func (h *Host) build(ctx context.Context, c *Container, spec spec) (err error) {
	if c.uids, err = h.UIDs.LeaseRange(); err != nil {
		return err
	}
	if c.group, err = h.Cgroups.New(); err != nil {
		return err
	}
	limit := func(moreBytes int64, moreProcesses int) error {
		return c.group.Limit(cgroups.Limits{
			MemoryBytes: spec.Limits.Memory + moreBytes, Processes: spec.Limits.Processes + moreProcesses,
			CPUs: spec.CPUs, KillOne: true, Sockets: spec.Loopback,
		})
	}
	if err := limit(launchBytes, launchProcesses); err != nil {
		return err
	}
	if c.store, err = overlay.NewStore(spec.Limits.Disk, spec.Limits.Inodes); err != nil {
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

func (h *Host) launch(ctx context.Context, c *Container, spec spec) (err error) {
	plan := launcher.Plan{
		IDs: c.ids(), Superuser: spec.Superuser, Loopback: spec.Loopback, OfHost: !spec.root.IsImage(),
		Inodes: spec.Limits.Inodes, CPUs: spec.CPUs,
	}
	files := launcher.Files{Store: c.store}
	if spec.from != nil {
		plan.FromIDs, files.From = spec.from.ids(), spec.from.store
	}
	if files.Lower, err = spec.root.Clone(); err != nil {
		return err
	}
	if c.control, files.Control, err = wire.Pair(unix.SOCK_SEQPACKET); err == nil {
		c.handles, err = h.spawner.Launch(ctx, c.group.Entry(), plan, files)
	}
	helper.CloseAll(files.Lower, files.Control)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = c.control.Close() })()
	text := make([]byte, 4096)
	if n, _, _, err := wire.Receive(c.control, text, 0); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("wait for init: %w", err))
	} else if string(text[:n]) != initReady {
		return fmt.Errorf("init says %q", text[:n])
	}
	return nil
}

// explain names the limit that kept a container from starting, if one did.
func (c *Container) explain(err error, limits protocol.WorkspaceLimits) error {
	switch {
	case errors.Is(err, overlay.ErrNoRoom):
		return refuse(api.CodeInvalidRequest, "the workspace's files do not fit in %v and %d inodes: raise its disk or inode limit",
			api.Size(limits.Disk), limits.Inodes)
	case errors.Is(err, overlay.ErrTooDeep):
		return refuse(api.CodeInvalidRequest, "a workspace whose directories nest more than %d deep cannot be forked", overlay.MaxDepth)
	case c.group != nil:
		if now, _ := c.group.Current(); now.OOMKills > 0 || errors.Is(err, unix.EBUSY) && now.MemoryBytes > limits.Memory {
			return refuse(api.CodeInvalidRequest, "the workspace's files do not fit in %v of memory: raise its memory limit", api.Size(limits.Memory))
		}
	}
	return fmt.Errorf("make a workspace: %w", err)
}

func refuse(code api.ErrorCode, format string, args ...any) error {
	return &wire.Error{Code: string(code), Message: fmt.Sprintf(format, args...)}
}

// Main must come first in the daemon's main function, and in TestMain of tests that
// make containers. It does not return in the processes that those start.
func Main() {
	if os.Getenv(launcher.InitEnv) != "" {
		os.Exit(copier.Main())
	}
	launcher.Main()
}
