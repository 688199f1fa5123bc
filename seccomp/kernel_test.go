package seccomp

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// build compiles a file of testdata under the compile policy, to a.out in a new directory.
// The guest, where a compiler takes many seconds, reuses what the host's run built.
func build(t *testing.T, source string, compiler ...string) (dir string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("testdata", source))
	check(t, err)
	text, err := os.ReadFile(path)
	check(t, err)
	dir = t.TempDir()
	built := filepath.Join(dir, "a.out")
	cached := fmt.Sprintf("../.cache/programs/%x", sha256.Sum256(fmt.Append(text, runtime.GOARCH, compiler)))
	if program, err := os.ReadFile(cached); err == nil && os.Getenv("SANDBOXD_TEST_GUEST") == "1" {
		check(t, os.WriteFile(built, program, 0o755))
		return dir
	}
	if out := runConfined(t, builtin(t, Compile), dir, append(compiler, path)...); out != "" {
		t.Fatalf("%v: %s", compiler, out)
	}
	program, err := os.ReadFile(built)
	check(t, err)
	check(t, os.MkdirAll(filepath.Dir(cached), 0o755))
	check(t, os.WriteFile(cached, program, 0o644))
	return dir
}

func TestKernelEnforcesFilters(t *testing.T) {
	dir := build(t, "call.c", "gcc", "-Wall", "-Wextra")
	errno := func(e unix.Errno) string { return fmt.Sprint(-int(e)) }
	// The arguments are such that each call would do nothing if it got through.
	cases := []struct {
		call []uint64
		want string
	}{
		{[]uint64{unix.SYS_SCHED_YIELD}, "0"},
		{[]uint64{unix.SYS_PTRACE, unix.PTRACE_PEEKDATA}, "forbidden: ptrace"},
		{[]uint64{unix.SYS_UNSHARE}, "forbidden: unshare"},
		{[]uint64{unix.SYS_CLONE, unix.CLONE_NEWUSER | unix.CLONE_FS}, "forbidden: clone"},
		{[]uint64{unix.SYS_SOCKET, high | unix.AF_VSOCK, 0xffff}, "forbidden: socket"},
		{[]uint64{unix.SYS_CLONE3}, errno(unix.ENOSYS)},
		{[]uint64{unix.SYS_SCHED_SETAFFINITY}, errno(unix.EPERM)},
		{[]uint64{unix.SYS_PRLIMIT64, 0, high | unix.RLIMIT_CORE, 1}, "0"},
		{[]uint64{unix.SYS_PRLIMIT64, 0, unix.RLIMIT_STACK, 1}, errno(unix.EFAULT)},
	}
	for name, f := range map[string]*Filter{
		Strict: builtin(t, Strict), Default: builtin(t, Default), "docker": dockerProfile(t),
		"long": profile(t, withRules("ALLOW", offsetRules(300)...)),
	} {
		for _, c := range cases {
			argv := []string{"./a.out"}
			for _, n := range c.call {
				argv = append(argv, fmt.Sprint(n))
			}
			if got := runConfined(t, f, dir, argv...); got != c.want {
				t.Errorf("%s: %v: got %q, want %q", name, argv, got, c.want)
			}
		}
	}
	if runtime.GOARCH == "amd64" {
		got := runConfined(t, builtin(t, Default), dir, "./a.out", fmt.Sprint(x32Bit|unix.SYS_GETPID))
		if want := "forbidden: getpid (foreign ABI x32)"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		// A kernel without 32-bit emulation faults before any filter runs.
		if exec.Command(filepath.Join(dir, "a.out"), "i386").Run() == nil {
			got := runConfined(t, builtin(t, Default), dir, "./a.out", "i386")
			if want := "forbidden: getpid (foreign ABI i386)"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

func TestSolutionsRun(t *testing.T) {
	t.Setenv("ASAN_OPTIONS", "detect_leaks=0")
	for _, c := range []struct{ policy, flag string }{
		{Strict, "-static"}, {Strict, "-pie"}, {Default, "-fsanitize=address"},
	} {
		dir := build(t, "solution.cpp", "g++", "-pthread", c.flag)
		if got := runConfined(t, builtin(t, c.policy), dir, "./a.out"); got != "42" {
			t.Errorf("%s under %s: got %q", c.flag, c.policy, got)
		}
	}
}

func TestDefaultCarriesAShellPipeline(t *testing.T) {
	script := `seq 3 > a; cp a b; ls -l > /dev/null; cat <(sort -r b) | grep -v 2 | tr -d '\n'`
	if got := runConfined(t, builtin(t, Default), t.TempDir(), "bash", "-c", script); got != "31" {
		t.Errorf("got %q", got)
	}
}

// BenchmarkLoad reports what the kernel takes to accept a filter, as load-ns/op.
func BenchmarkLoad(b *testing.B) {
	for _, name := range []string{Strict, Default, Compile} {
		b.Run(name, func(b *testing.B) { benchmarkLoad(b, builtin(b, name).BPF()) })
	}
}

func benchmarkLoad(b *testing.B, program []byte) {
	var total time.Duration
	done := make(chan error)
	for b.Loop() {
		go func() {
			runtime.LockOSThread() // never unlocked, so the confined thread ends here
			start := time.Now()
			listener, err := load(program)
			total += time.Since(start)
			if err == nil {
				err = unix.Close(listener)
			}
			done <- err
		}()
		check(b, <-done)
	}
	b.ReportMetric(float64(total.Nanoseconds())/float64(b.N), "load-ns/op")
	b.ReportMetric(float64(len(program)/8), "instructions")
}
