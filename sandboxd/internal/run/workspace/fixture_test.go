package workspace

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

const (
	alice, bob = 1000, 1001
	budget     = 64 * api.GiB
)

// fixture is a registry on a fake clock, with sandboxes that hold nothing.
type fixture struct {
	*testing.T
	*Registry
	settings config.Workspaces
	queue    *queue.Queue
	log      strings.Builder
	// building, if set, is called for each new sandbox.
	building func(context.Context) error
	// sandboxes and pins count what has not been given back, and disks has the source of each.
	sandboxes, pins atomic.Int32
	disks           sync.Map
	dir             string
	room            api.Size
	// leaks says that a test has made a teardown fail.
	leaks bool
}

func inFixture(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, settings: config.Default().Workspaces, dir: t.TempDir(), room: api.TiB}
		f.settings.Memory = budget / 2
		f.queue = queue.New(queue.Config{Cores: []int{0, 1}, Memory: budget, MaxWaiting: 8, Workspaces: queue.Share{Borrow: true, Memory: budget / 2}})
		f.open()
		defer func() {
			for _, w := range f.List(0) {
				_ = f.Delete(0, w.ID) // The test may have closed the registry.
			}
			f.Close()
			if held := f.queue.Snapshot("").Workspaces; !f.leaks &&
				(f.sandboxes.Load() != 0 || int(f.pins.Load()) > f.Count() || f.quota.total.memory != 0 || f.quota.disk != 0 || held.Count != 0) {
				t.Errorf("left: %d sandboxes, %d pins, quota %+v, %+v", f.sandboxes.Load(), f.pins.Load(), f.quota, held)
			}
		}()
		test(f)
	})
}

// open starts a registry on what the last one has stored.
func (f *fixture) open() {
	var err error
	f.pins.Store(0)
	f.Registry, err = Open(Config{
		StateDir: f.dir, Host: fakeHost{f}, Queue: f.queue, Networks: egress.NewSet(nil).Lookup, Log: slog.New(slog.NewTextHandler(&f.log, nil)),
		Policies: func() runner.Policies { return runner.Policies{"compile": ""} },
		Settings: func() config.Workspaces { return f.settings },
		Room:     func() (api.Size, error) { return f.room, nil },
		Images: func(string, string) (Image, error) {
			f.pins.Add(1)
			return fakeImage{f}, nil
		},
	})
	f.must(err)
}

func (f *fixture) state(id string) api.WorkspaceState {
	f.Helper()
	synctest.Wait()
	w, err := f.Get(0, id)
	f.must(err)
	return w.State
}

func (f *fixture) stop(id string) {
	f.Helper()
	_, err := f.Stop(0, id)
	f.must(err)
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) refused(err error, code api.ErrorCode, says string) {
	f.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, says) {
		f.Errorf("got %#v, want %s that says %q", err, code, says)
	}
}

func (f *fixture) try(owner uint32, spec api.WorkspaceSpec) error {
	_, err := f.Create(f.Context(), owner, &spec)
	return err
}

// make returns the id and the sandbox of a new workspace of alice's.
func (f *fixture) make(spec api.WorkspaceSpec) (string, *fakeSandbox) {
	f.Helper()
	w, err := f.Create(f.Context(), alice, &spec)
	f.must(err)
	return w.ID, f.sandbox(w.ID)
}

func (f *fixture) sandbox(id string) *fakeSandbox {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byID[id].run.sandbox.(*fakeSandbox)
}

func (f *fixture) attach(id string) *Session {
	f.Helper()
	session, err := f.Attach(f.Context(), alice, id, ForCommands)
	f.must(err)
	return session
}

func (f *fixture) exists(id string) bool {
	synctest.Wait()
	_, err := f.Get(0, id)
	return err == nil
}

type fakeImage struct{ f *fixture }

func (fakeImage) Digest() api.ImageDigest       { return "sha256:1" }
func (fakeImage) Attributes() (*os.File, error) { return nil, nil }
func (i fakeImage) Release()                    { i.f.pins.Add(-1) }

type fakeHost struct{ f *fixture }

func (h fakeHost) MakeDisk(_ context.Context, id string, _ api.ImageDigest, _ *os.File) error {
	h.f.disks.Store(id, "")
	return nil
}

func (h fakeHost) ForkDisk(_ context.Context, id, from string, _ api.WorkspaceLimits) error {
	h.f.disks.Store(id, from)
	return nil
}

func (h fakeHost) RemoveDisk(id string) error {
	h.f.disks.Delete(id)
	return nil
}

func (h fakeHost) Start(ctx context.Context, spec container.Spec) (Sandbox, error) {
	if h.f.building != nil {
		if err := h.f.building(ctx); err != nil {
			return nil, err
		}
	}
	h.f.sandboxes.Add(1)
	s := &fakeSandbox{f: h.f, spec: spec}
	s.alive, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// fakeSandbox ignores a request to power off.
type fakeSandbox struct {
	Sandbox
	f         *fixture
	spec      container.Spec
	alive     context.Context
	stop      context.CancelFunc
	end       api.CommandResult
	destroyed atomic.Bool
}

func (s *fakeSandbox) End() api.CommandResult { return s.end }
func (s *fakeSandbox) PowerOff() error        { return nil }

// die ends PID 1 by a signal.
func (s *fakeSandbox) die(signal unix.Signal) {
	s.end = api.CommandResult{Status: api.StatusRuntimeError, Signal: int(signal)}
	s.stop()
}

func (s *fakeSandbox) Bind(uint16) (*os.File, error) { return nil, os.ErrInvalid }
func (s *fakeSandbox) Stopped() <-chan struct{}      { return s.alive.Done() }
func (s *fakeSandbox) Usage() (api.WorkspaceUsage, error) {
	return api.WorkspaceUsage{Processes: 1, Disk: api.MiB}, nil
}
func (s *fakeSandbox) DefaultEnv() map[string]string {
	return map[string]string{"A": "default", "B": "default", "C": "default"}
}

func (s *fakeSandbox) Pack(ctx context.Context, _ string, _ io.Writer) error {
	<-ctx.Done()
	return ctx.Err()
}

func (s *fakeSandbox) Unpack(context.Context, string, io.Reader) error { return nil }

func (s *fakeSandbox) Destroy() error {
	if s.f.leaks {
		return container.ErrNotStopped
	}
	s.destroyed.Store(true)
	s.stop()
	s.f.sandboxes.Add(-1)
	return nil
}

func (s *fakeSandbox) Start(command container.Command) (Program, error) {
	p := &fakeProgram{command: command, sandbox: s, end: make(chan api.CommandResult, 1)}
	if slices.Contains(command.Argv, awaitSystemd) {
		p.end <- api.CommandResult{Status: api.StatusOK}
	}
	return p, nil
}

// fakeProgram ignores every signal but SIGKILL.
type fakeProgram struct {
	Program
	command container.Command
	sandbox *fakeSandbox
	end     chan api.CommandResult

	mu      sync.Mutex
	signals []unix.Signal
}

func (p *fakeProgram) Signal(signal unix.Signal) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.signals = append(p.signals, signal); signal == unix.SIGKILL {
		p.end <- api.CommandResult{Status: api.StatusRuntimeError, ExitCode: -1, Signal: int(signal)}
	}
	return nil
}

func (p *fakeProgram) Wait() api.CommandResult {
	select {
	case result := <-p.end:
		return result
	case <-p.sandbox.Stopped():
		return api.CommandResult{Status: api.StatusCancelled, ExitCode: -1}
	}
}
