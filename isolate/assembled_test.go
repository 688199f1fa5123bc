package isolate_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/seccomp"
)

func open(t *testing.T, path string) *os.File {
	t.Helper()
	f := must(os.Open(path))
	t.Cleanup(func() { _ = f.Close() })
	return f
}

// assembled returns a host of the same pool whose root has the system's programs,
// the extra mounts, and at /work the directory that it also returns.
func (h *host) assembled(t *testing.T, extra ...rootfs.Mount) (*host, string) {
	t.Helper()
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	mounts := append(extra, rootfs.Mount{Target: "/work", Source: open(t, dir), Writable: true})
	for _, path := range []string{"/usr", "/bin", "/lib", "/lib64"} {
		if _, err := os.Stat(path); err == nil {
			mounts = append(mounts, rootfs.Mount{Target: path, Source: open(t, path), Recursive: true})
		}
	}
	other := *h
	other.kind.Root = must(rootfs.Assemble(mounts))
	t.Cleanup(func() { _ = other.kind.Root.Close() })
	return &other, dir
}

func TestAnAssembledRootHasItsMountsAlone(t *testing.T) {
	base := newHost(t)
	h, dir := base.assembled(t,
		rootfs.Mount{Target: "/dev/shm", Type: rootfs.TypeTmpfs, SizeBytes: 8192},
		rootfs.Mount{Target: "/dev", Type: rootfs.TypeDev},
		rootfs.Mount{Target: "/proc", Type: rootfs.TypeProc})
	r, output := h.run(t, h.shell(`echo $PWD /proc/[0-9]*; echo kept >/work/out; exec 2>/dev/null
		for p in /box /tmp /etc; do test -e $p && echo has $p; done
		for p in /x /dev/x /dev/shm/x; do true >$p && echo wrote $p; done
		head -c 9000 /dev/zero >/dev/shm/x || echo full`))
	if want := "/ /proc/2\nwrote /dev/shm/x\nfull\n"; r.Status != isolate.OK || output != want {
		t.Errorf("%+v with %q, want %q", r, output, want)
	}
	if r.MaxRSSBytes < 100<<10 || r.Killed || r.DiskFull || string(must(os.ReadFile(dir+"/out"))) != "kept\n" {
		t.Errorf("%+v", r)
	}

	h, _ = base.assembled(t)
	spec := h.shell("cat; ulimit -n; ulimit -v; ulimit -f")
	spec.Rlimits = isolate.Rlimits{OpenFiles: 20, AddressSpace: 1 << 30, FileSize: 1024}
	if r, output := h.run(t, spec); output != "20\n1048576\n2\n" {
		t.Errorf("with neither /dev nor /proc: %+v with %q", r, output)
	}
	var own unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &own); err != nil {
		t.Fatal(err)
	}
	spec = h.shell("ulimit -n")
	spec.Rlimits.OpenFiles = 1 << 62
	if r, output := h.run(t, spec); output != fmt.Sprintln(own.Max) {
		t.Errorf("%+v with %q, want the hard limit of %d", r, output, own.Max)
	}
}

func TestRedirectionsAreOpenedAsTheBoxUser(t *testing.T) {
	h, dir := newHost(t).assembled(t, rootfs.Mount{Target: "/proc", Type: rootfs.TypeProc})
	if err := errors.Join(os.WriteFile(dir+"/in", []byte("in\n"), 0o644), os.WriteFile(dir+"/private", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	spec := h.shell("cat; pwd >&2")
	spec.Dir, spec.Redirect = "/usr", isolate.Redirects{Dir: "/work", Stdin: "in", Stdout: "out", StderrToStdout: true}
	if r, _ := h.run(t, spec); r.Status != isolate.OK || string(must(os.ReadFile(dir+"/out"))) != "in\n/usr\n" {
		t.Errorf("%+v with %q", r, must(os.ReadFile(dir+"/out")))
	}
	for want, redirect := range map[string]isolate.Redirects{
		`open("private"): permission denied`:         {Stdin: "private"},
		`open("/proc/self/maps"): permission denied`: {Stdin: "/proc/self/maps"},
		`open("/x"): read-only file system`:          {Stderr: "/x"},
		`chdir("/none"): no such file or directory`:  {Dir: "/none"},
	} {
		spec.Dir, spec.Redirect = "/work", redirect
		if r, _ := h.run(t, spec); r.Status != isolate.RuntimeError || r.SetupError != want {
			t.Errorf("%+v, want %s", r, want)
		}
	}
	spec = h.shell("true")
	spec.NoPathSearch = true
	if r, _ := h.run(t, spec); !r.ExecFailed || r.ExitCode != 127 {
		t.Errorf("without a search: %+v", r)
	}
}

func TestARunThatWaitsForAFIFOCanBeEnded(t *testing.T) {
	h, dir := newHost(t).assembled(t)
	fifo := filepath.Join(dir, "fifo")
	if err := errors.Join(unix.Mkfifo(fifo, 0o666), os.Chmod(fifo, 0o666)); err != nil {
		t.Fatal(err)
	}
	spec := h.shell("cat")
	spec.Redirect.Stdin = "/work/fifo"

	short := spec
	short.Limits.Wall = 50 * time.Millisecond
	if r, _ := h.run(t, short); r.Status != isolate.WallLimit || !r.Killed || r.Wall < short.Limits.Wall {
		t.Errorf("at the wall limit: %+v", r)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stopped := spec
	stopped.BeforeStart = func() { time.AfterFunc(30*time.Millisecond, cancel) }
	if r := must(h.take(t).Run(ctx, stopped)); r.Status != isolate.Cancelled || !r.Killed {
		t.Errorf("when cancelled: %+v", r)
	}

	orphan, orphaned := h.take(t), spec
	orphaned.Limits.Wall = time.Hour
	orphaned.BeforeStart = func() { time.AfterFunc(50*time.Millisecond, func() { _ = orphan.HangUp() }) }
	if _, err := orphan.Run(t.Context(), orphaned); err == nil {
		t.Error("a run whose caller is gone has a result")
	}
	for deadline := time.Now().Add(time.Minute); len(must(orphan.Threads())) > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the run outlives its caller")
		}
	}

	written := make(chan error, 1)
	spec.BeforeStart = func() {
		time.AfterFunc(30*time.Millisecond, func() { written <- os.WriteFile(fifo, []byte("late"), 0) })
	}
	if r, output := h.run(t, spec); r.Status != isolate.OK || output != "late" {
		t.Fatalf("with a writer: %+v with %q", r, output)
	}
	if err := <-written; err != nil {
		t.Error(err)
	}
}

func TestAProgramRunsOnUntilKillAfterCPU(t *testing.T) {
	h := newHost(t)
	spec := h.shell("while :; do :; done")
	spec.Limits.CPU, spec.KillAfterCPU = 10*time.Millisecond, 100*time.Millisecond
	if r, _ := h.run(t, spec); r.Status != isolate.TimeLimit || !r.Killed || r.CPU <= spec.KillAfterCPU {
		t.Errorf("%+v", r)
	}
	spec.Argv[2], spec.Limits.CPU, spec.KillAfterCPU = "exit 3", time.Microsecond, time.Minute
	if r, _ := h.run(t, spec); r.Status != isolate.TimeLimit || r.Killed || r.ExitCode != 3 {
		t.Errorf("%+v", r)
	}
}

func TestTheHostsNetworkIsNeverLentOn(t *testing.T) {
	h := newHost(t)
	own := must(os.Readlink("/proc/self/ns/net")) + "\n"
	shared := *h
	shared.kind.HostNetwork = true
	spec := h.shell("readlink /proc/self/ns/net")
	if _, output := shared.run(t, spec); output != own {
		t.Errorf("the box is in %q, want %q", output, own)
	}
	shared.take(t).Close()
	for range 8 {
		if _, output := h.run(t, spec); output == own || !strings.HasPrefix(output, "net:") {
			t.Fatalf("an ordinary box is in %q", output)
		}
	}
}

func TestANetworkedBoxReachesTheHost(t *testing.T) {
	h := newHost(t)
	h.kind.HostNetwork, h.kind.Filter = true, must(seccomp.Networked())
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer func() { _ = listener.Close() }()
	spec := h.shell(fmt.Sprintf("echo hello >/dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port))
	spec.Argv[0] = "bash"
	if r, output := h.run(t, spec); r.Status != isolate.OK {
		t.Fatalf("%+v with %q", r, output)
	}
	conn := must(listener.Accept())
	defer func() { _ = conn.Close() }()
	if got := string(must(io.ReadAll(conn))); got != "hello\n" {
		t.Errorf("received %q", got)
	}
}
