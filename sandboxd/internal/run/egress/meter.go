package egress

import (
	"slices"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

const (
	reasonNotListed   = "not on the allowlist"
	reasonMalformed   = "not a proxy request"
	reasonOpen        = "max_open reached"
	reasonConnections = "max_connections reached"
	reasonBytes       = "max_bytes reached"
	reasonIdle        = "idle_timeout reached"
)

// maxEntriesAlike bounds the allowed entries, and the refused ones, so that a
// program cannot hide either kind behind a flood of the other.
const maxEntriesAlike = api.MaxNetworkAttempts / 2

type direction int

const (
	outward direction = iota
	inward
)

// meter counts a box's connections and bytes, enforces its caps, and keeps its report.
type meter struct {
	caps *config.Network

	mu               sync.Mutex
	open, admitted   int
	allowed, refused int
	bytes            [2]api.Size // by direction
	entries          []api.NetworkAttempt
}

// admit counts a connection as open until release, or says why there can be none.
func (l *meter) admit() (refusal string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.bytesLeft() == 0:
		return reasonBytes
	case l.admitted >= l.caps.MaxConnections:
		return reasonConnections
	case l.open >= l.caps.MaxOpen:
		return reasonOpen
	}
	l.open++
	l.admitted++
	return ""
}

func (l *meter) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open--
}

func (l *meter) bytesLeft() api.Size { return l.caps.MaxBytes - l.bytes[outward] - l.bytes[inward] }

// spend returns how many of n bytes may pass.
func (l *meter) spend(way direction, n int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	granted := min(api.Size(n), l.bytesLeft())
	l.bytes[way] += granted
	return int(granted)
}

func (l *meter) record(a api.NetworkAttempt) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a.Allowed {
		l.allowed++
	} else {
		l.refused++
	}
	l.enter(a)
}

// amend gives a reason to one attempt that was recorded without.
func (l *meter) amend(a api.NetworkAttempt, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := l.find(a)
	a.Reason = reason
	switch {
	case i < 0:
	case l.entries[i].Count > 1:
		l.entries[i].Count--
	case l.find(a) < 0:
		l.entries[i].Reason = reason
		return
	default:
		l.entries = slices.Delete(l.entries, i, i+1)
	}
	l.enter(a)
}

func (l *meter) enter(a api.NetworkAttempt) {
	if i := l.find(a); i >= 0 {
		l.entries[i].Count++
		return
	}
	alike := 0
	for _, e := range l.entries {
		if e.Allowed == a.Allowed {
			alike++
		}
	}
	if alike < maxEntriesAlike {
		a.Count = 1
		l.entries = append(l.entries, a)
	}
}

func (l *meter) find(a api.NetworkAttempt) int {
	return slices.IndexFunc(l.entries, func(e api.NetworkAttempt) bool {
		e.Count = a.Count
		return e == a
	})
}

func (l *meter) report() *api.NetworkReport {
	l.mu.Lock()
	defer l.mu.Unlock()
	return &api.NetworkReport{
		Allowed: l.allowed, Refused: l.refused, Sent: l.bytes[outward], Received: l.bytes[inward],
		Attempts: append([]api.NetworkAttempt{}, l.entries...),
	}
}
