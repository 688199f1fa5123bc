package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/copier"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/launcher"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/limits"
	"github.com/sandboxd/sandboxd/seccomp"
)

// powerOffSignal is SIGRTMIN+4, as systemd(1) counts.
const powerOffSignal = 38

// Host answers the monitor's requests about workspaces. It is safe for concurrent use.
type Host struct {
	*monitor.Monitor
	spawner *launcher.Spawner
	pool    *limits.Pool
	disks   *disk.Store
	// broken says why there are no disks. That does not keep the daemon from judging.
	broken error
	// mapped and unmapped say that a workspace has started with or without ID-mapped mounts.
	mapped, unmapped atomic.Bool
	private          privateFiles
	live             atomic.Int64

	userFilter, rootFilter, bootFilter func() (*seccomp.Filter, error)
}

// NewHost starts no process yet.
func NewHost(m *monitor.Monitor) monitor.Workspaces {
	h := &Host{
		Monitor: m, spawner: launcher.NewSpawner(m.UIDs.Claims()), pool: limits.NewPool(m.Cgroups.Version()),
		userFilter: sync.OnceValues(seccomp.Workspace), rootFilter: sync.OnceValues(seccomp.RootWorkspace), bootFilter: sync.OnceValues(seccomp.BootedWorkspace),
	}
	if h.disks, h.broken = disk.Open(m.Trees().State, h.spawner.Mkfs); h.broken != nil {
		h.broken = fmt.Errorf("open the disks of workspaces: %w", h.broken)
	}
	if err := h.pool.Sweep(context.Background()); err != nil && m.Plan().Workspaces.MaxCount > 0 {
		m.Log.Warn("look for the cgroups of old workspaces", "error", err)
	}
	return h
}

// Close must follow the release of every container.
func (h *Host) Close() error {
	err := h.pool.Close()
	h.spawner.Close()
	if h.broken == nil {
		err = errors.Join(err, h.disks.Close())
	}
	return err
}

// Await returns how a container's PID 1 has ended.
func (h *Host) Await(ctx context.Context, q protocol.AwaitWorkspace) (protocol.CommandResult, error) {
	c, err := monitor.Find[*Container](&h.Handles, q.Workspace)
	if err != nil {
		return protocol.CommandResult{}, err
	}
	return c.first.await(ctx), nil
}

// Measure says what a container uses.
func (h *Host) Measure(_ context.Context, q protocol.MeasureWorkspace) (protocol.WorkspaceUsage, error) {
	c, err := monitor.Find[*Container](&h.Handles, q.Workspace)
	if err != nil {
		return protocol.WorkspaceUsage{}, err
	}
	return c.usage()
}

// PowerOff does not wait.
func (h *Host) PowerOff(_ context.Context, q protocol.PowerOff) (none wire.None, err error) {
	c, err := monitor.Find[*Container](&h.Handles, q.Workspace)
	if err != nil {
		return none, err
	}
	return none, sendSignal(c.control, c.first.id, powerOffSignal)
}

// OpenSocket returns a socket that reaches nothing but the container's loopback.
func (h *Host) OpenSocket(_ context.Context, q protocol.OpenSocket) (socket *os.File, err error) {
	c, err := monitor.Find[*Container](&h.Handles, q.Workspace)
	if err != nil {
		return nil, stopped()
	}
	family, fd := unix.AF_INET, -1
	if q.IPv6 {
		family = unix.AF_INET6
	}
	if err := c.use(func() (err error) {
		helper.OnDisposableThread(func() {
			if err = unix.Setns(int(c.network.Fd()), unix.CLONE_NEWNET); err == nil {
				fd, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			}
		})
		return err
	}); err != nil {
		return nil, fmt.Errorf("make a socket in a workspace: %w", err)
	}
	return os.NewFile(uintptr(fd), "socket"), nil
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
