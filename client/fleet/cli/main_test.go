//go:build fleet

// Package cli tests sandboxctl's fleet commands as real processes, with a real daemon and NATS servers.
package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/fleet/natstest"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

const patience = 30 * time.Second

// TestMain names the daemon in the environment, so that no command can reach the default one.
func TestMain(m *testing.M) {
	privatetest.Main(m.Run)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.2000q lacks %q", text, part)
		}
	}
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func startNATS(t *testing.T, config string) (_ *natstest.Server, url string) {
	t.Helper()
	server, err := natstest.Start(t.Context(), t.TempDir(), config)
	must(t, err)
	t.Cleanup(server.Kill)
	return server, natstest.URLs(server)
}

// ctl prepares sandboxctl. As in a shell, words such as NAME=VALUE may come first.
func ctl(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := privatetest.Binary("sandboxctl")
	must(t, err)
	first := slices.IndexFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
	cmd := exec.Command(binary, args[first:]...)
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "NATS_") }), args[:first]...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// process is a sandboxctl whose two streams go to one file.
type process struct {
	t    *testing.T
	cmd  *exec.Cmd
	path string
	done chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	must(t, err)
	defer func() { _ = file.Close() }()
	cmd.Stdout, cmd.Stderr = file, file
	must(t, cmd.Start())
	p := &process{t: t, cmd: cmd, path: file.Name(), done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // exits reads the status
		close(p.done)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-p.done
	})
	return p
}

func (p *process) output() string {
	data, err := os.ReadFile(p.path)
	must(p.t, err)
	return string(data)
}

// says waits for text in the output.
func (p *process) says(text string) *process {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !strings.Contains(p.output(), text); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("%q did not say %q, but:\n%.3000s", p.cmd.Args, text, p.output())
		}
	}
	return p
}

func (p *process) signal(sig syscall.Signal) *process {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(sig))
	return p
}

// exits waits for this status, which is -1 for a signal, and returns the output.
func (p *process) exits(want int) string {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.t.Fatalf("%q does not end:\n%s", p.cmd.Args, p.output())
	}
	if p.cmd.ProcessState.ExitCode() != want {
		p.t.Fatalf("%q: %v, want %d:\n%s", p.cmd.Args, p.cmd.ProcessState, want, p.output())
	}
	return p.output()
}

func run(t *testing.T, want int, args ...string) string {
	t.Helper()
	return start(t, ctl(t, args...)).exits(want)
}
