package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
)

// Events yields what has happened to a submission so far, and then each event
// as it happens. The last value is either an [api.EventDone] or an error.
// Leaving the loop does not cancel the submission.
//
// Events resumes across a restart of the daemon. The submission is then judged
// from the start, but the loop never goes back: it pauses until judging has
// passed the last event, so each test still comes once and in order. Events from
// before the restart can differ from the final report, which is the truth.
func (c *Client) Events(ctx context.Context, id string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		path, err := submissionPath(id)
		if err == nil {
			seen := history{counts: map[api.EventKind]int{}}
			err = c.retry(ctx, ifLost, func() error { return c.follow(ctx, path, &seen, yield) })
		}
		if err != nil {
			yield(api.Event{}, fmt.Errorf("follow submission %.64q: %w", id, err))
		}
	}
}

// follow reads one stream, and yields the events that are new.
func (c *Client) follow(ctx context.Context, path string, seen *history, yield func(api.Event, error) bool) error {
	resp, err := c.send(ctx, request{method: http.MethodGet, path: path + "/events"})
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	inStream := map[api.EventKind]int{}
	for lines := json.NewDecoder(resp.Body); ; {
		var event api.Event
		if err := lines.Decode(&event); err != nil {
			return explainExchange(ctx, err)
		}
		if event.Kind == api.EventDone {
			release(resp)
			yield(event, nil)
			return nil
		}
		inStream[event.Kind]++
		if seen.add(event, inStream[event.Kind]) && !yield(event, nil) {
			return nil
		}
	}
}

// history is what a consumer has been told. Every stream starts from the
// beginning, so an event is known by its kind and its number among that kind.
type history struct {
	counts map[api.EventKind]int
	place  api.QueuePlace
}

// add reports whether event, the nth of its kind in its stream, is new.
func (h *history) add(event api.Event, nth int) bool {
	if event.Kind == api.EventQueued && event.Queue != nil {
		// A place replaces the one before it, and means nothing once judging has begun.
		if h.counts[api.EventRunning] > 0 || (h.counts[api.EventQueued] > 0 && *event.Queue == h.place) {
			return false
		}
		h.place = *event.Queue
		h.counts[api.EventQueued]++
		return true
	}
	if nth <= h.counts[event.Kind] {
		return false
	}
	h.counts[event.Kind] = nth
	return true
}
