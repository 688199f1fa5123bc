package boxapi

import (
	"time"

	"golang.org/x/sys/unix"
)

// Phase is a part of a box's life.
type Phase string

// The phases. A caller waits for all but the first and the last.
const (
	PhaseBuild Phase = "build"
	// PhaseTake is the wait for a ready box.
	PhaseTake Phase = "take"
	// PhasePrepare places the files and sets the limits.
	PhasePrepare Phase = "prepare"
	// PhaseStart lasts from the request to init until just before exec.
	PhaseStart   Phase = "start"
	PhaseProgram Phase = "program"
	// PhaseReport lasts from the program's end until its result is known.
	PhaseReport   Phase = "report"
	PhaseTeardown Phase = "teardown"
)

// Phases lists them in order.
func Phases() []Phase {
	return []Phase{PhaseBuild, PhaseTake, PhasePrepare, PhaseStart, PhaseProgram, PhaseReport, PhaseTeardown}
}

// Now reads the clock of Result.Ended.
func Now() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // the clock always exists
	return time.Duration(now.Nano())
}
