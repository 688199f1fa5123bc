package container_test

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/monitortest"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	root "github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/container"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMain(m *testing.M) {
	root.Main()
	os.Exit(m.Run())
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
	host container.Host
	spec container.Spec
}

// create makes a container on a monitor of its own. With view, it is root's, and sees those paths.
func create(t *testing.T, view *rootfs.Config) box {
	t.Helper()
	monitor := monitortest.Start(t, func(plan *protocol.Plan) {
		if view != nil {
			// Less than all of /usr, which would take long to search for private files.
			plan.Paths = append(view.Paths, "/bin", "/sbin", "/lib6[4]", "/lib/ld-*", "/lib/*-linux-gnu", "/etc/alternatives")
			plan.Hide = view.Hide
		}
	})
	return box{t: t, host: container.Host{Monitor: monitor, Setup: func() *boxes.Setup { return nil }}, spec: container.Spec{
		Superuser: view != nil, Loopback: true, CPUs: []int{lastCPU()},
		Limits: api.WorkspaceLimits{Memory: 128 << 20, Disk: 32 << 20, Inodes: 4096, Processes: 32, CPUWeight: 100}, SharedMemory: api.GiB,
	}}.fork()
}

// fork starts a container with the files of b, or on a new disk if b has none.
func (b box) fork() box {
	b.t.Helper()
	from := b.spec.Disk
	if b.spec.Disk, b.spec.Fresh = newName(), from == ""; b.spec.Fresh {
		must(0, b.host.MakeDisk(b.t.Context(), b.spec.Disk, "", nil))
	} else {
		must(0, b.host.ForkDisk(b.t.Context(), b.spec.Disk, from, b.spec.Limits))
	}
	return b.again()
}

func newName() string { return strings.ToLower(rand.Text()) }

func (b box) stop() box {
	must(0, b.Destroy())
	return b
}

// again starts a container on the disk of b, which has stopped.
func (b box) again() box {
	b.t.Helper()
	c, err := b.host.Start(b.t.Context(), b.spec)
	b.spec.Fresh = false
	harness.SkipIfRootIsRefused(b.t, err)
	if err != nil {
		b.t.Fatal(err)
	}
	b.t.Cleanup(func() {
		if err := c.Destroy(); err != nil {
			b.t.Error(err)
		}
	})
	b.Container = c
	return b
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
