package trial

import (
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// activity is what a program is doing with respect to its peer.
type activity int

const (
	// busy is computing, sleeping, or anything else but waiting for the peer.
	busy activity = iota
	// perhapsWaiting watches the peer, but has a timer running and may be waiting for that.
	perhapsWaiting
	// waiting goes on only when the peer reads or writes.
	waiting
)

// observe tells what a program's threads do, and whether one of them waits for room to
// write to the peer.
func observe(threads []protocol.Wait) (_ activity, writing bool) {
	var waits, polls, sleeps bool
	for _, w := range threads {
		switch w.Kind {
		case protocol.Running:
			return busy, false
		case protocol.Other, protocol.Sibling:
			continue
		}
		writes := slices.ContainsFunc(w.Write, leadsToPeer)
		watches := writes || w.Kind == protocol.Unlisted || slices.ContainsFunc(w.Read, leadsToPeer)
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
func leadsToPeer(t protocol.Target) bool { return t.Standard && strings.HasPrefix(t.Name, "pipe:") }
