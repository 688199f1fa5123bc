package submissions

import (
	"context"
	"iter"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// placeInterval is how often a follower looks at its place in the queue. Telling
// all of them of every step would take time quadratic in the queue's length.
const placeInterval = 500 * time.Millisecond

// Events yields what has happened so far, and then what happens, until the
// submission is done, ctx ends or the set is closed. Events are derived from the
// report, so none is buffered and a slow follower holds nothing up.
func (s *Submission) Events(ctx context.Context) iter.Seq[api.Event] {
	return func(yield func(api.Event) bool) {
		var told cursor
		for {
			// One more look after the end of ctx, for a submission that ended with it.
			ended := ctx.Err() != nil || isClosed(s.set.stopped)
			report, changed := s.watch()
			if !told.advance(&report, yield) || report.State == api.StateDone || ended {
				return
			}
			var recheck <-chan time.Time
			if report.State == api.StateQueued {
				recheck = time.After(placeInterval)
			}
			select {
			case <-changed:
			case <-recheck:
			case <-ctx.Done():
			case <-s.set.stopped:
			}
		}
	}
}

// watch returns the report, and a channel that is closed when it changes.
func (s *Submission) watch() (api.Report, <-chan struct{}) {
	s.set.mu.Lock()
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	changed := s.changed
	s.set.mu.Unlock()
	return s.Report(), changed
}

// cursor is how much of a report a follower has been told.
type cursor struct {
	position, tests   int
	running, compiled bool
}

// advance yields what is new in report, and says whether the follower wants more.
func (c *cursor) advance(report *api.Report, yield func(api.Event) bool) bool {
	place := report.Queue
	if place == nil && c.position == 0 {
		place = &api.QueuePlace{Position: 1} // The wait is over.
	}
	if place != nil && place.Position != c.position {
		c.position = place.Position
		if !yield(api.Event{Kind: api.EventQueued, Queue: place}) {
			return false
		}
	}
	if !c.running && !report.StartedAt.IsZero() {
		c.running = true
		if !yield(api.Event{Kind: api.EventRunning}) {
			return false
		}
	}
	if !c.compiled && report.Compile != nil {
		c.compiled = true
		if !yield(api.Event{Kind: api.EventCompiled, Compile: report.Compile}) {
			return false
		}
	}
	for ; c.tests < len(report.Tests); c.tests++ {
		if !yield(api.Event{Kind: api.EventTest, Test: &report.Tests[c.tests]}) {
			return false
		}
	}
	return report.State != api.StateDone || yield(api.Event{Kind: api.EventDone, Report: report})
}
