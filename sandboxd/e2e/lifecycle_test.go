package e2e_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func wantGone(t *testing.T, processes ...harness.Process) {
	t.Helper()
	harness.Eventually(t, func() error {
		for _, p := range processes {
			if p.Alive() {
				return fmt.Errorf("process %d (%s) lives on", p.PID, p.Field("State"))
			}
		}
		return nil
	})
}

func removed(paths ...string) error {
	for _, path := range paths {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is still there (%v)", path, err)
		}
	}
	return nil
}

func awaitQueue(t *testing.T, d *harness.Daemon, busy, waiting int) {
	t.Helper()
	harness.Eventually(t, func() error {
		if s := d.Status(t); s.Cores.Busy != busy || s.Queue.Waiting != waiting {
			return fmt.Errorf("%d cores busy and %d runs waiting, want %d and %d", s.Cores.Busy, s.Queue.Waiting, busy, waiting)
		}
		return nil
	})
}

func TestEachCoreRunsOneProgramAndTheRestWait(t *testing.T) {
	cores := shared.Status(t).Cores.Total
	taken := map[string]bool{}
	var held *harness.Pending
	var core string
	for range cores {
		var program harness.Process
		held, program = shared.Hold(t, shared.Probe(t, "pause"))
		if core = program.Field("Cpus_allowed_list"); taken[core] || strings.ContainsAny(core, ",-") {
			t.Fatalf("a program may run on %s, and %v are taken", core, taken)
		}
		taken[core] = true
	}

	// Time spent waiting is not the run's: it waits for longer than its limit.
	limit := harness.Margin(250 * time.Millisecond)
	waiter := shared.Begin(t, shared.Load(t, "cores", api.Limits{Wall: api.Duration(limit)}))
	awaitQueue(t, shared, cores, 1)
	time.Sleep(limit)
	awaitQueue(t, shared, cores, 1)
	held.Disconnect()
	r, err := waiter.Wait()
	harness.Must(t, err)
	if r.Status != api.StatusOK || !strings.HasPrefix(r.Stdout.String(), core+"\n") {
		t.Errorf("want a run on core %s, got %s", core, harness.Describe(*r))
	}
}

func TestDisconnectCancelsARunningOrWaitingRun(t *testing.T) {
	cores := min(shared.Status(t).Cores.Total, 64)
	everyCore := shared.Load(t, "orphan pause", api.Limits{CPUs: cores})
	running, program := shared.Hold(t, everyCore)
	cgroups := program.Cgroups()
	waiting := shared.Begin(t, everyCore)
	awaitQueue(t, shared, cores, 1)

	waiting.Disconnect()
	awaitQueue(t, shared, cores, 0)
	processes := running.Processes()
	running.Disconnect()
	wantGone(t, processes...)
	awaitQueue(t, shared, 0, 0)
	harness.Eventually(t, func() error { return removed(cgroups...) })
}

func TestShutdownCancelsRunsAndLeavesNothing(t *testing.T) {
	d := harness.Start(t, "")
	trees := d.CgroupTrees(t)
	held, _ := d.Hold(t, d.Probe(t, "pause"))
	processes := d.Descendants()

	harness.Must(t, d.Stop())
	r, err := held.Wait()
	harness.Must(t, err)
	harness.WantStatus(t, *r, api.StatusCancelled)
	wantGone(t, processes...)
	harness.Must(t, removed(append(trees, d.Socket())...))
}

func TestTwoDaemonsShareNoUIDOrCgroup(t *testing.T) {
	_, first := shared.Hold(t, shared.Probe(t, "pause"))
	// Starting sweeps up after dead daemons, and must spare a live one.
	other := harness.Start(t, "")
	uid := strings.Fields(first.Field("Uid"))[0]
	for range 20 {
		if got := other.Lines(t, other.Probe(t, "uid"))[0]; got == uid {
			t.Fatalf("both daemons leased UID %s", uid)
		}
	}
	held, second := other.Hold(t, other.Probe(t, "pause"))
	wantApart(t, first, second)
	held.Disconnect()
	harness.Must(t, other.Stop())
	if !first.Alive() {
		t.Error("one daemon's start or stop killed the other's program")
	}
}
