package pipeline

import (
	"slices"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// sleepers returns the member's threads if all are asleep.
func (m *member) sleepers() []protocol.Sleeper {
	if box := m.box.Load(); box != nil {
		return box.Sleepers()
	}
	return nil
}

// unmoved reports whether the member has slept ever since sleepers returned these.
func (m *member) unmoved(threads []protocol.Sleeper) bool {
	return len(threads) > 0 && slices.Equal(threads, m.sleepers())
}

// holds says whether the member still has an end of a pipe that it was given.
func (m *member) holds(end protocol.Holds) protocol.Hold {
	if box := m.box.Load(); box != nil {
		return box.Holds(end)
	}
	return protocol.Unknown
}
