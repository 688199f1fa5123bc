package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/statedir"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/systemd"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// ErrReported says that the server failed, and has said why.
var ErrReported = errors.New("the server failed")

// service is the monitor as the daemon's main process.
type service struct {
	monitor *Monitor
	manager systemd.Manager
	args    []string
	cpus    unix.CPUSet

	stops, reloads chan os.Signal
	stopping       atomic.Bool
	started        atomic.Pointer[protocol.Started]
	watch          func()
}

// Run is the daemon. It returns when the server has ended, and every box with it. args are
// the command line's, which the loader reads.
func Run(args []string, parts Parts) (err error) {
	if uid := os.Geteuid(); uid != 0 {
		return fmt.Errorf("must run as root to make namespaces and cgroups, but runs as uid %d; start it with sudo", uid)
	}
	// The main thread stands for the process in /proc, so no child is started from it.
	runtime.LockOSThread()
	slackenTimers()
	s := &service{args: args, stops: make(chan os.Signal, 2), reloads: make(chan os.Signal, 1)}
	s.manager.Log = slog.New(slog.NewTextHandler(systemd.Stderr(), nil))
	signal.Notify(s.stops, unix.SIGTERM, unix.SIGINT)
	signal.Notify(s.reloads, unix.SIGHUP)
	// Without this, a log line to a reader that has gone would end the daemon.
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE)
	s.manager.Status("Testing the host and recovering submissions")
	if err = s.run(parts); err != nil && !errors.Is(err, ErrReported) {
		s.manager.Status("Failed: " + err.Error())
	}
	return err
}

func (s *service) run(parts Parts) error {
	listener, err := systemd.Inherited()
	if err = cmp.Or(err, unix.SchedGetaffinity(0, &s.cpus)); err != nil {
		return err
	}
	started := &protocol.Started{Activated: listener != nil}
	if started.Activated {
		s.args = append(s.args, "--socket", listener.Addr().String())
	}
	plan, err := s.load()
	if err != nil {
		return err
	}
	// The loader may have been given its file as a descriptor. No other child inherits any.
	if err := unix.CloseRange(3, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close_range: %w; Linux 5.14 or later is needed", err)
	}
	// The socket comes early, so that a second daemon stops before it makes a cgroup.
	// A client that connects meanwhile waits until the server's self-test has passed.
	if listener == nil {
		if listener, err = listen(plan.Socket, plan.SocketGroup); err != nil {
			return err
		}
	}
	defer func() { _ = listener.Close() }()
	state, err := openFiles(started, plan, listener)
	if err != nil {
		return err
	}
	defer helper.CloseAll(state)
	if os.Getenv("STATE_DIRECTORY") == plan.StateDir {
		s.manager.Log.Warn("remove StateDirectory= from the unit: systemctl reload would give the state directory to root and lock the server out")
	}

	if s.monitor, err = Open(context.Background(), plan, statedir.Trees{State: state, User: protocol.ServerID}, parts, s.manager.Log); err != nil {
		return err
	}
	s.monitor.service = s
	started.Settings, started.Cgroup = plan.Settings, string(s.monitor.Cgroups.Version())
	started.FirstUID, started.UIDCount = cmp.Or(plan.FirstUID, isolate.DefaultFirstUID), cmp.Or(plan.UIDCount, isolate.DefaultUIDCount)
	if err := isolate.CanCountInstructions(); err != nil {
		started.NoCounter = err.Error()
	}
	s.started.Store(started)
	err = s.supervise(listener)
	unclean := s.monitor.Close()
	if unclean != nil && err == ErrReported {
		return unclean
	}
	return errors.Join(err, unclean)
}

// openFiles fills in the files of started, and returns the monitor's own state directory.
func openFiles(started *protocol.Started, plan protocol.Plan, listener net.Listener) (state *os.File, err error) {
	if started.Listener, err = listener.(*net.UnixListener).File(); err != nil {
		return nil, err
	}
	if plan.ToolchainCache != "" {
		if started.ToolchainCache, err = statedir.Share(plan.ToolchainCache, statedir.State()["cache"], protocol.ServerID); err != nil {
			return nil, fmt.Errorf("open the toolchain cache: %w", err)
		}
	}
	if state, err = statedir.Share(plan.StateDir, statedir.State(), protocol.ServerID); err == nil {
		started.StateDir, err = os.Open(fmt.Sprintf("/proc/self/fd/%d", state.Fd()))
	}
	if err != nil {
		return nil, fmt.Errorf("open state directory %s: %w", plan.StateDir, err)
	}
	return state, nil
}

// supervise starts the server, and answers it until it ends or breaks the protocol.
func (s *service) supervise(listener net.Listener) error {
	server, err := startChild(protocol.ServerName, nil, nil, nil)
	if err != nil {
		return err
	}
	ctx, stopWatching := context.WithCancel(context.Background())
	defer stopWatching()
	s.watch = sync.OnceFunc(func() {
		go s.manager.Watchdog(ctx, func(ctx context.Context) error {
			if s.stopping.Load() {
				return nil // The stop has a time-out of its own, and the socket may be given up.
			}
			return probe(ctx, s.monitor.Plan().Socket)
		})
	})
	// This goroutine is locked to its thread, so each request would cost it two thread switches.
	serving := make(chan error)
	go func() { serving <- s.monitor.Serve(server.socket) }()
	served := <-serving
	_ = listener.Close()
	// A server closes its socket only by exiting, and its exit status is settled by then.
	_ = server.Process.Kill()
	if err := <-server.ended; server.ProcessState.ExitCode() == 1 && served == nil {
		return ErrReported
	} else if err != nil {
		return errors.Join(served, fmt.Errorf("the server process ended: %w", err))
	}
	return served
}

func (s *service) start(context.Context, protocol.Start) (protocol.Started, error) {
	if started := s.started.Swap(nil); started != nil {
		return *started, nil
	}
	return protocol.Started{}, errors.New("the server has started already")
}

func (s *service) awaitSignal(ctx context.Context, _ protocol.AwaitSignal) (protocol.Signal, error) {
	for {
		select {
		case <-ctx.Done():
			return protocol.Signal{}, ctx.Err()
		case <-s.stops:
			s.stopping.Store(true)
			return protocol.Signal{Stop: true}, nil
		case <-s.reloads:
			if !s.stopping.Load() {
				return s.reload(), nil
			}
		}
	}
}

// reload only ever raises the ceilings, as work that was accepted under the old ones may be waiting.
func (s *service) reload() protocol.Signal {
	s.manager.Reloading()
	plan := *s.monitor.Plan()
	var setup protocol.Handle
	loaded, err := s.load()
	if err == nil {
		// The state directory and the socket stay where they were at the start.
		loaded.Hide = append(loaded.Hide, plan.Hide...)
		setup, err = s.monitor.addSetup(loaded)
	}
	if err != nil {
		return protocol.Signal{Failure: err.Error()}
	}
	old, next := plan.Ceiling, loaded.Ceiling
	plan.Ceiling = isolate.Limits{
		CPU: max(old.CPU, next.CPU), Wall: max(old.Wall, next.Wall), MemoryBytes: max(old.MemoryBytes, next.MemoryBytes),
		Processes: max(old.Processes, next.Processes), OutputBytes: max(old.OutputBytes, next.OutputBytes), DiskBytes: max(old.DiskBytes, next.DiskBytes),
	}
	loaded.Workspaces.CPUs = plan.Workspaces.CPUs
	plan.Workspaces = loaded.Workspaces
	s.monitor.plan.Store(&plan)
	return protocol.Signal{Settings: loaded.Settings, Setup: setup}
}

func (s *service) notify(_ context.Context, q protocol.Notify) (wire.None, error) {
	switch {
	case q.Ready:
		s.manager.Ready(q.Status)
		s.watch()
	case q.StopWithin > 0 && s.stopping.Load():
		s.manager.Stopping(q.Status, q.StopWithin)
	default:
		s.manager.Status(q.Status)
	}
	return wire.None{}, nil
}
