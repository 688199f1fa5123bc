package isolate_test

import (
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate"
)

func TestRunsThatShareACoreSayThatTheyWaited(t *testing.T) {
	h := newHost(t)
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		t.Fatal(err)
	}
	spec := h.shell("while :; do :; done")
	for spec.CPUs = []int{0}; !allowed.IsSet(spec.CPUs[0]); spec.CPUs[0]++ {
	}
	spec.Limits.CPU = 300 * time.Millisecond
	var both, done sync.WaitGroup
	both.Add(2)
	spec.BeforeStart = func() { both.Done(); both.Wait() }
	for range 2 {
		box := h.take(t)
		done.Go(func() {
			r := must(box.Run(t.Context(), spec))
			if r.Waited < r.CPU/3 || r.Waited > r.Wall || r.Switches.Involuntary < 2 || r.Throttled != 0 {
				t.Errorf("%+v", r)
			}
		})
	}
	done.Wait()
}

func TestSleepIsAVoluntarySwitchAndNoWait(t *testing.T) {
	h := newHost(t)
	r, _ := h.run(t, h.shell("sleep 0.1; sleep 0.1; sleep 0.1"))
	if r.Switches.Voluntary < 3 || r.Waited < 0 || r.Waited > r.Wall-250*time.Millisecond {
		t.Errorf("%+v", r)
	}
}

func TestACounterFollowsTheProgramIntoItsChildren(t *testing.T) {
	h := newHost(t)
	faults := func(script string) uint64 {
		box := h.take(t)
		read := must(box.CountPageFaults())
		must(box.Run(t.Context(), h.shell(script)))
		return must(read())
	}
	if alone, parent := faults(":"), faults("for i in 1 2 3 4 5 6 7 8; do /bin/true; done"); alone == 0 || parent < 3*alone {
		t.Errorf("%d page faults alone, %d with eight children", alone, parent)
	}
}

func TestInstructionsAreCountedOrRefusedButNeverMadeUp(t *testing.T) {
	h := newHost(t)
	spec := h.shell("true")
	spec.CountInstructions = true
	r, err := h.take(t).Run(t.Context(), spec)
	if lacking := isolate.CanCountInstructions(); (lacking == nil) != (err == nil) || err == nil && r.Instructions < 1000 {
		t.Errorf("the host says %v, and the run gave %+v, %v", lacking, r, err)
	}
}
