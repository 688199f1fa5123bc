package e2e_test

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestAProgramWritesAndEndsWhileTheDaemonIsFrozen(t *testing.T) {
	d := harness.Start(t, "")
	pending, program := d.Hold(t, d.Load(t, "await hasty 5000000 exit 0", api.Limits{}))
	harness.Must(t, syscall.Kill(d.PID(), syscall.SIGSTOP))
	thaw := func() { _ = syscall.Kill(d.PID(), syscall.SIGCONT) }
	defer thaw()
	harness.Must(t, syscall.Kill(program.PID, syscall.SIGUSR1))
	harness.Eventually(t, func() error {
		if program.Alive() {
			return errors.New("the program waits for the daemon")
		}
		return nil
	})
	thaw()
	if r, err := pending.Wait(); err != nil || r.Status != api.StatusOK || r.Stdout.Size != 5000000 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestOutputThroughAPipeIsNeverCutEither(t *testing.T) {
	run := shared.Load(t, "", api.Limits{})
	// Opening the stream by name makes it a pipe.
	run.Argv = []string{"sh", "-c", ": >/dev/stdout; exec ./load hasty 5000000"}
	for _, policy := range []string{"default", "permissive"} {
		if r := shared.Run(t, under(policy, run)); r.Status != api.StatusOK || r.Stdout.Size != 5000000 {
			t.Errorf("%s: got %d bytes: %s", policy, r.Stdout.Size, harness.Describe(r))
		}
	}
}

func TestReopeningAnOutputAddsToIt(t *testing.T) {
	r := shared.Run(t, api.Run{
		Argv: []string{"bash", "-c", `read a; echo $a; echo 2 >/dev/stdout; echo 3; echo 4 >>/dev/fd/1; echo e >/dev/stderr
			ln -s /proc/$$/fd/1 link; echo 5 >link; (echo six >/dev/stdout) | wc -c; cat file; echo x >file; echo f >/dev/stderr`},
		Stdin: api.Text("1\n"),
		Files: map[string]api.Source{"file": api.Text("7\n")},
	})
	if r.Status != api.StatusOK || r.Stdout.String() != "1\n2\n3\n4\n5\n4\n7\n" || r.Stderr.String() != "e\nf\n" {
		t.Errorf("got %s", harness.Describe(r))
	}
}

func TestSeeksAndHolesCountTowardsTheOutputLimit(t *testing.T) {
	limits := api.Limits{Output: 100_000}
	for steps, want := range map[string]api.Status{
		"seek 99999 print 1 1":                     api.StatusOK,
		"seek 100000 print 1 1":                    api.StatusOutputLimit,
		"seek 1000000000000000 print 1 1":          api.StatusOutputLimit,
		"print 1 100001 seek 0 truncate print 1 1": api.StatusOutputLimit,
		"print 1 100001 pause":                     api.StatusOutputLimit,
	} {
		if r := expect(t, steps, limits, want); r.Stdout.Size != limits.Output || r.Usage.Wall.Std() >= harness.Patience() {
			t.Errorf("%s: %d bytes were kept: %s", steps, r.Stdout.Size, harness.Describe(r))
		}
	}
}

func TestAFloodKeepsTheOtherStream(t *testing.T) {
	if r := expect(t, "print 2 10 print 1 1000000000000", api.Limits{Output: 100_000}, api.StatusOutputLimit); r.Stderr.Size != 10 {
		t.Errorf("got %s", harness.Describe(r))
	}
}

func TestOutputOfUnknownSizeIsNotTheProgramsMemory(t *testing.T) {
	small := api.Limits{Memory: 16 * api.MiB, Output: 24 * api.MiB}
	for _, fd := range []int{1, 2} {
		for _, size := range []api.Size{10 * api.MiB, 20 * api.MiB} {
			r := expect(t, fmt.Sprintf("print %d %d", fd, size), small, api.StatusOK)
			if wantPeak(t, r, 1, 8*api.MiB); r.Stdout.Size+r.Stderr.Size != size {
				t.Errorf("%d bytes on %d: %s", size, fd, harness.Describe(r))
			}
		}
		expect(t, fmt.Sprintf("print %d 1000000000000", fd), small, api.StatusOutputLimit)
	}
	expect(t, "print 1 1000000 touch 20", small, api.StatusMemoryLimit)
}

func TestOutputCountsInTheMemoryBudget(t *testing.T) {
	harness.HostOnly(t)
	d := harness.Start(t, "")
	d.Hold(t, d.Load(t, "pause", api.Limits{Memory: 16 * api.MiB, Output: 100 * api.MiB}))
	if admitted := d.Status(t).Memory.Admitted; admitted != 116*api.MiB {
		t.Errorf("%v are admitted", admitted)
	}
}

func TestAProgramCannotReadItsOutputBack(t *testing.T) {
	r := shared.Run(t, api.Run{Argv: []string{"sh", "-c", "echo kept; head -c1 <&1"}})
	if r.Status != api.StatusRuntimeError || !strings.Contains(r.Stderr.String(), "Bad file descriptor") {
		t.Errorf("got %s", harness.Describe(r))
	}
}
