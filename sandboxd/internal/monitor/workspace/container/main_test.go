package container_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/container"
	"github.com/sandboxd/sandboxd/seccomp"
)

// The tests share these, which TestMain sets.
var (
	host     *container.Host
	baseSpec container.Spec
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMain(m *testing.M) {
	container.Main()
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "these tests need root: run make test")
		os.Exit(1)
	}
	tree := must(cgroups.Open(context.Background()))
	uids := must(isolate.OpenUIDs(isolate.UIDConfig{}))
	host = container.NewHost(container.Config{Cgroups: tree, UIDs: uids, CopyFilter: must(seccomp.Workspace()), Log: slog.Default()})
	baseSpec = container.Spec{
		Root: must(rootfs.New(rootfs.Config{Paths: rootfs.DefaultPaths()})), Loopback: true,
		Filter: must(seccomp.Workspace()), CPUs: []int{lastCPU()},
		Limits: api.WorkspaceLimits{Memory: 128 << 20, Disk: 32 << 20, Inodes: 4096, Processes: 32},
	}
	code := m.Run()
	if err := errors.Join(host.Close(), uids.Close(), tree.Close(), baseSpec.Root.Close()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func lastCPU() int {
	var set unix.CPUSet
	must(0, unix.SchedGetaffinity(0, &set))
	cpu := 1023
	for !set.IsSet(cpu) {
		cpu--
	}
	return cpu
}

type box struct {
	*container.Container
	t    *testing.T
	spec container.Spec
}

func create(t *testing.T, spec container.Spec) box {
	t.Helper()
	c, err := host.Create(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Destroy(); err != nil {
			t.Error(err)
		}
	})
	return box{c, t, spec}
}

func rootSpec(t *testing.T, cfg rootfs.Config) container.Spec {
	spec := baseSpec
	spec.Superuser = true
	// Less than all of /usr, which would take long to search for private files.
	cfg.Paths = append(cfg.Paths, "/bin", "/sbin", "/lib6[4]", "/lib/ld-*", "/lib/*-linux-gnu", "/etc/alternatives")
	spec.Root = must(rootfs.New(cfg))
	t.Cleanup(func() { _ = spec.Root.Close() })
	return spec
}

func (b box) fork() box {
	b.t.Helper()
	spec := b.spec
	spec.From = b.Container
	return create(b.t, spec)
}

// transcript collects both outputs.
type transcript struct {
	sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.Lock()
	defer t.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.Lock()
	defer t.Unlock()
	return t.text.String()
}

func (b box) start(command container.Command) (*container.Process, *transcript) {
	b.t.Helper()
	output := new(transcript)
	command.Stdout, command.Stderr, command.Env = output, output, []string{"PATH=" + b.DefaultEnv()["PATH"]}
	p, err := b.Start(command)
	if err != nil {
		b.t.Fatal(err)
	}
	return p, output
}

func shell(script string) container.Command {
	return container.Command{Argv: []string{"sh", "-ec", script}}
}

func (b box) run(command container.Command) (api.CommandResult, string) {
	b.t.Helper()
	p, output := b.start(command)
	_ = p.Stdin().Close()
	return p.Wait(), output.String()
}

// expect runs a script that must succeed and print want.
func (b box) expect(script, want string) {
	b.t.Helper()
	if result, got := b.run(shell(script)); result.Status != api.StatusOK || strings.TrimSpace(got) != want {
		b.t.Errorf("%s\n%s: got %q, want %q", script, result.Message, got, want)
	}
}

// refuses runs a script that must fail and say why.
func (b box) refuses(script, why string) {
	b.t.Helper()
	if result, got := b.run(shell(script)); result.Status == api.StatusOK || !strings.Contains(got, why) {
		b.t.Errorf("%s\n%s: got %q, want a failure with %q", script, result.Message, got, why)
	}
}

func wantCode(t *testing.T, err error, code api.ErrorCode, text string) {
	t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, text) {
		t.Errorf("got %#v, want %s with %q", err, code, text)
	}
}
