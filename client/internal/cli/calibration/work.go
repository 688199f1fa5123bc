package calibration

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Hosts compare their figures, so a change to these or to round makes a fleet of two versions warn.
const (
	// Interruptions only add time, and of many short rounds some have none.
	rounds = 1000
	steps  = 25_000
	// outliers are left out at the fast end: a guest's clock can lag while stolen time is taken off it.
	outliers = 10
	// tableSize fits any first-level cache: what is further out depends on the neighbours.
	tableSize = 1 << 10
)

// work returns the CPU time that all rounds would take at the pace of the best.
func work() (time.Duration, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	times := make([]time.Duration, rounds)
	var first uint64
	for i := range rounds {
		var before, after unix.Timespec
		err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before)
		sum := round()
		if err = errors.Join(err, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after)); err != nil {
			return 0, fmt.Errorf("read the thread's CPU time: %w", err)
		}
		if i == 0 {
			first = sum
		} else if sum != first {
			return 0, errors.New("the same work gave two results")
		}
		times[i] = time.Duration(after.Nano() - before.Nano())
	}
	slices.Sort(times)
	return times[outliers] * rounds, nil
}

// round multiplies, shifts, divides and looks up, as solutions do. Each step needs the
// one before, which leaves a busy sibling thread little to take away.
func round() uint64 {
	var table [tableSize]uint64
	x := uint64(1)
	for i := range table {
		x = x*6364136223846793005 + 1442695040888963407
		table[i] = x
	}
	for i := range uint64(steps) {
		x = (x ^ x>>29 + i) * 0xbf58476d1ce4e5b9
		x += table[x>>32%tableSize] % 1_000_000_007
	}
	return x
}
