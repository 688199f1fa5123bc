// Package harness starts real daemons for the end-to-end suites, and gives
// them programs to run and ways to look at what a daemon holds.
//
//	d := harness.Start(t, "") // or harness.Share in TestMain, to share one
//	result := d.Run(t, d.Load(t, "touch 128", api.Limits{Memory: 64 * api.MiB}))
//	harness.WantStatus(t, result, api.StatusMemoryLimit)
//
// It needs root, and gcc unless the programs are in the checkout's cache. Other
// daemons may run on the host, so it only ever looks at the ones it started.
package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// Daemon is a running sandboxd with a client for it.
type Daemon struct {
	*private.Daemon
	Client *client.Client
	// Dir holds the daemon's socket and state.
	Dir string

	binary   string
	config   string
	ahead    bool
	log      logBuffer
	programs sync.Map // path -> api.FileID
	ended    bool
}

// Launch starts a daemon with the given TOML configuration, which may be empty.
// The caller closes it. Tests use Start.
func Launch(config string) (*Daemon, error) {
	return launch(config, "")
}

// StartRaced is Start with the daemon that was built with the race detector, where make has
// built one. A race ends that daemon, and fails the test.
func StartRaced(t testing.TB, config string) *Daemon {
	t.Helper()
	t.Setenv("GORACE", "halt_on_error=1 atexit_sleep_ms=0")
	d, err := launch(config, os.Getenv("SANDBOXD_TEST_RACED"))
	Must(t, err)
	d.closeAfter(t)
	t.Cleanup(func() {
		d.log.mu.Lock()
		defer d.log.mu.Unlock()
		if _, report, found := strings.Cut(d.log.text.String(), "WARNING: DATA RACE"); found {
			t.Errorf("the daemon has a data race:%.8000s", report)
		}
	})
	return d
}

func launch(config, binary string) (*Daemon, error) {
	d, err := prepare(config)
	if err != nil {
		return nil, err
	}
	d.binary = cmp.Or(binary, d.binary)
	if err := d.Restart(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func prepare(config string) (*Daemon, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("the end-to-end tests need root: run make test")
	}
	binary, err := privatetest.Binary("sandboxd")
	if err != nil {
		return nil, err
	}
	// A test's own temporary directory can be too long a path for a socket.
	dir, err := os.MkdirTemp("", "sandboxd-e2e-")
	return &Daemon{Dir: dir, binary: binary, config: config, ended: true}, err
}

// Start launches a daemon for one test, and shows its log if the test fails.
func Start(t testing.TB, config string) *Daemon {
	t.Helper()
	d, err := Launch(config)
	Must(t, err)
	d.closeAfter(t)
	return d
}

// StartWarming is Start for a daemon that makes warm caches ahead, as an installed one does.
func StartWarming(t testing.TB, config string) *Daemon {
	t.Helper()
	d, err := prepare(config)
	Must(t, err)
	d.ahead = true
	d.closeAfter(t)
	Must(t, d.Restart())
	return d
}

func (d *Daemon) closeAfter(t testing.TB) {
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Errorf("stop the daemon: %v", err)
		}
		if t.Failed() {
			t.Logf("the daemon's log ends with:\n%s", d.Log())
		}
	})
}

// Restart starts the daemon on its directory, after Stop or Kill.
func (d *Daemon) Restart() error {
	options := private.Options{Binary: d.binary, Dir: d.Dir, WarmAhead: d.ahead, Log: &d.log}
	// An empty file too, so that a sandboxd installed on this machine has no say.
	options.Config = filepath.Join(d.Dir, "e2e.toml")
	if err := os.WriteFile(options.Config, []byte(d.config), 0o600); err != nil {
		return err
	}
	started, err := private.Start(context.Background(), options)
	if err != nil {
		return err
	}
	d.Daemon, d.Client, d.ended = started, client.New(started.Socket()), false
	return nil
}

// Reconfigure stops the daemon, and starts it on its directory with another configuration.
func (d *Daemon) Reconfigure(t testing.TB, config string) {
	t.Helper()
	Must(t, d.Stop())
	d.config = config
	Must(t, d.Restart())
}

// Stop sends SIGTERM and waits. It fails unless the daemon exits cleanly.
func (d *Daemon) Stop() error {
	d.ended = true
	return d.Daemon.Stop()
}

// Kill sends SIGKILL and waits.
func (d *Daemon) Kill() error {
	d.ended = true
	return d.Daemon.Kill()
}

// Close stops the daemon if it still runs, and removes its directory.
func (d *Daemon) Close() error {
	var err error
	if !d.ended {
		err = d.Stop()
	}
	return errors.Join(err, os.RemoveAll(d.Dir))
}

// Log returns the end of what the daemon has logged.
func (d *Daemon) Log() string { return d.log.tail() }

// Status asks for the daemon's status.
func (d *Daemon) Status(t testing.TB) api.HostStatus {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience())
	defer cancel()
	status, err := d.Client.Status(ctx)
	Must(t, err)
	return *status
}

// Guest reports whether the tests run in the guest, whose CPU may be emulated.
func Guest() bool { return os.Getenv("SANDBOXD_TEST_GUEST") == "1" }

// Margin stretches an allowance for overhead to suit the machine.
func Margin(onHost time.Duration) time.Duration {
	if Guest() {
		return 10 * onHost
	}
	return onHost
}

// Patience is how long to wait for something that is sure to happen.
func Patience() time.Duration {
	if Guest() {
		return 2 * time.Minute
	}
	return 30 * time.Second
}

// Eventually polls check until it returns nil, and fails with its last error
// when Patience runs out.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience())
	for pause := Margin(2 * time.Millisecond); ; pause = min(2*pause, 250*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %v: %v", Patience(), err)
		}
		time.Sleep(pause)
	}
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) tail() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(l.text.Bytes()[max(0, l.text.Len()-4096):])
}
