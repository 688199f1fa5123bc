package client

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"net/http"
	"regexp"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// withdrawGrace is how long Judge outlasts its context: first to learn the
// submission's id, and then to cancel it.
const withdrawGrace = 2 * time.Second

var submissionIDPattern = regexp.MustCompile(`^[0-9A-Za-z_-]{1,64}$`)

// Submit hands a submission to the daemon and returns its first report at once.
// Judging goes on whatever becomes of ctx; follow it by the report's ID.
func (c *Client) Submit(ctx context.Context, submission api.Submission) (*api.Report, error) {
	var report api.Report
	err := checkSubmission(&submission)
	if err == nil {
		err = c.post(ctx, "/v1/submissions", submission, &report)
	}
	if err != nil {
		return nil, fmt.Errorf("submit: %w", err)
	}
	return &report, nil
}

// Judge submits and waits for the final report. A wrong or broken program is
// not an error: see [api.Report]. If ctx ends first, Judge cancels the submission.
func (c *Client) Judge(ctx context.Context, submission api.Submission) (*api.Report, error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("submit: %w", err)
	}
	// Hanging up on the POST could leave a submission whose id nobody knows.
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(withdrawGrace, stop) })()
	accepted, err := c.Submit(lingering, submission)
	if err != nil {
		if lingering.Err() != nil {
			err = fmt.Errorf("submit: %w", ctx.Err())
		}
		return nil, err
	}
	report, err := c.Wait(ctx, accepted.ID)
	if err != nil && ctx.Err() != nil {
		withdraw, stop := context.WithTimeout(context.WithoutCancel(ctx), withdrawGrace)
		defer stop()
		_, _ = c.Cancel(withdraw, accepted.ID) // The caller is told why it stopped waiting.
	}
	return report, err
}

// Report returns what is known of a submission now, or fails with ErrNotFound.
func (c *Client) Report(ctx context.Context, id string) (*api.Report, error) {
	return c.report(ctx, "get", http.MethodGet, id, "")
}

// Wait returns a submission's final report. Judging goes on if ctx ends first.
func (c *Client) Wait(ctx context.Context, id string) (*api.Report, error) {
	return c.report(ctx, "wait for", http.MethodGet, id, "?wait=true")
}

// Cancel stops a submission and returns its final report. One that is done
// already stays as it is.
func (c *Client) Cancel(ctx context.Context, id string) (*api.Report, error) {
	return c.report(ctx, "cancel", http.MethodDelete, id, "")
}

func (c *Client) report(ctx context.Context, verb, method, id, query string) (*api.Report, error) {
	var report api.Report
	path, err := submissionPath(id)
	if err == nil {
		err = c.call(ctx, request{method: method, path: path + query}, &report)
	}
	if err != nil {
		return nil, fmt.Errorf("%s submission %.64q: %w", verb, id, err)
	}
	return &report, nil
}

// Events yields what has happened to a submission so far, and then each event
// as it happens. The last value is either an [api.EventDone] or an error.
// Leaving the loop does not cancel the submission.
func (c *Client) Events(ctx context.Context, id string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		if err := c.follow(ctx, id, yield); err != nil {
			yield(api.Event{}, fmt.Errorf("follow submission %.64q: %w", id, err))
		}
	}
}

func (c *Client) follow(ctx context.Context, id string, yield func(api.Event, error) bool) error {
	path, err := submissionPath(id)
	if err != nil {
		return err
	}
	resp, err := c.send(ctx, request{method: http.MethodGet, path: path + "/events"})
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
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
		if !yield(event, nil) {
			return nil
		}
	}
}

// submissionPath checks id before it becomes part of a URL.
func submissionPath(id string) (string, error) {
	if !submissionIDPattern.MatchString(id) {
		return "", invalid("id", "want the id of a report: up to 64 letters, digits, '-' and '_'")
	}
	return "/v1/submissions/" + id, nil
}
