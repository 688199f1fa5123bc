package fleet

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
)

// eventsPeriod is how often the progress of a running submission is read.
const eventsPeriod = 200 * time.Millisecond

// Events yields what has happened to a submission so far, and then each event soon
// after it happens. The last value is either an [api.EventDone] or an error, as from Wait.
// Leaving the loop does not cancel the submission.
//
// Each test comes once and in order, even if another host starts again. Events from a host
// that then failed can differ from the final report, which is the truth.
func (c *Client) Events(ctx context.Context, id string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		var told story
		var tally broker.Tally
		for look, err := range c.watch(ctx, id, broker.KindSubmission, eventsPeriod) {
			var report *api.Report
			switch {
			case err != nil:
			case look.Done():
				report, err = c.finalReport(ctx, look.Record)
			case look.Claim != nil && told.running:
				err = c.broker.Gather(ctx, id, &tally)
				fallthrough
			default:
				report = look.Head()
				report.Message, report.Compile, report.Tests = waitingFor(look.unserved), tally.Compile, tally.Tests
			}
			if err != nil {
				yield(api.Event{}, fmt.Errorf("follow submission %.64q: %w", id, err))
				return
			}
			for _, event := range told.advance(report) {
				if !yield(event, nil) {
					return
				}
			}
		}
	}
}

// story is what a consumer has been told.
type story struct {
	queued, running, compiled bool
	message                   string
	tests                     int
}

// advance returns the events that lead from the story so far to report.
func (s *story) advance(report *api.Report) (events []api.Event) {
	message := report.Message
	if report.State == api.StateDone {
		message = s.message
	}
	// Once judging has begun, only the loss of every worker is news of the queue.
	if !s.queued || message != s.message && (message != "" || !s.running) {
		events = append(events, api.Event{Kind: api.EventQueued, Queue: &api.QueuePlace{}, Message: message})
	}
	s.queued, s.message = true, message
	if !s.running && !report.StartedAt.IsZero() {
		s.running, events = true, append(events, api.Event{Kind: api.EventRunning})
	}
	if !s.compiled && report.Compile != nil {
		s.compiled, events = true, append(events, api.Event{Kind: api.EventCompiled, Compile: report.Compile})
	}
	for ; s.tests < len(report.Tests); s.tests++ {
		events = append(events, api.Event{Kind: api.EventTest, Test: &report.Tests[s.tests]})
	}
	if report.State == api.StateDone {
		events = append(events, api.Event{Kind: api.EventDone, Report: report})
	}
	return events
}
