package e2e_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func wantAbout(t *testing.T, what string, got, least api.Duration) {
	t.Helper()
	if most := least.Std() + harness.Margin(time.Second); got < least || got.Std() > most {
		t.Errorf("%s is %v, want from %v to %v", what, got, least, most)
	}
}

func TestEndlessLoopIsStoppedAtTheCPULimit(t *testing.T) {
	r := expect(t, "ignore 24 ignore 15 spin", api.Limits{CPU: ms(130)}, api.StatusTimeLimit)
	wantAbout(t, "CPU time", r.Usage.CPU, ms(130))
}

func TestProgramThatExitsJustOverTheCPULimitFails(t *testing.T) {
	for _, steps := range []string{"burn 105", "burn 101"} {
		expect(t, steps, api.Limits{CPU: ms(100)}, api.StatusTimeLimit)
	}
}

func TestCPUTimeOfThreadsAndChildrenCounts(t *testing.T) {
	expect(t, "threads 4 100", api.Limits{CPU: ms(250)}, api.StatusTimeLimit)
	expect(t, "children 4 burn 100", api.Limits{CPU: ms(250)}, api.StatusTimeLimit)
	r := expect(t, "children 2 threads 2 25", api.Limits{}, api.StatusOK)
	wantAbout(t, "CPU time", r.Usage.CPU, ms(100))
}

func TestSleepCountsAsWallTimeOnly(t *testing.T) {
	limit := api.Duration(harness.Margin(100 * time.Millisecond))
	sleep := 2 * limit
	r := expect(t, "sleep "+strconv.FormatInt(sleep.Std().Milliseconds(), 10), api.Limits{CPU: limit}, api.StatusOK)
	if r.Usage.Wall < sleep {
		t.Errorf("slept for %v, got %s", sleep, harness.Describe(r))
	}
}

func TestIdleProgramIsStoppedAtTheWallLimit(t *testing.T) {
	for _, steps := range []string{"pause", "close 1 close 2 pause", "raise 19"} {
		t.Run(steps, func(t *testing.T) {
			r := expect(t, steps, api.Limits{Wall: ms(150)}, api.StatusWallLimit)
			wantAbout(t, "wall time", r.Usage.Wall, ms(150))
		})
	}
}
