package trial

import (
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/proc"
)

// activity is what a program is doing with respect to its peer.
type activity int

const (
	// busy is computing, asleep, or anything else that the peer is not to blame for.
	busy activity = iota
	// perhapsWaiting is waiting with a timer running, which may be what it waits for.
	perhapsWaiting
	// waiting goes on only when the peer reads or writes.
	waiting
)

// observe tells what the threads of the program with this first process do, and
// whether one of them waits for room to write to the peer.
func observe(pid int, threads []int) (_ activity, writing bool) {
	var waits, polls, sleeps bool
	for _, id := range threads {
		t := proc.Thread{ID: id}
		w := t.Wait()
		switch w.Kind {
		case proc.Running:
			return busy, false
		case proc.Other, proc.Sibling:
			continue
		}
		toPeer := func(fd int) bool { return leadsToPeer(proc.Thread{ID: pid}, t.Target(fd)) }
		writes := slices.ContainsFunc(w.Write, toPeer)
		watches := writes || w.Kind == proc.Unlisted || slices.ContainsFunc(w.Read, toPeer)
		waits, polls, sleeps = waits || watches && !w.Timed, polls || watches, sleeps || w.Timed && !watches
		writing = writing || writes
	}
	switch {
	case waits && !sleeps:
		return waiting, writing
	case polls:
		return perhapsWaiting, writing
	}
	return busy, false
}

// leadsToPeer tells the program's standard streams from pipes between its own processes.
func leadsToPeer(first proc.Thread, target string) bool {
	return strings.HasPrefix(target, "pipe:") && (first.Target(0) == target || first.Target(1) == target)
}
