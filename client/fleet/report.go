package fleet

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// waitPeriod is how often a running job is polled, in case the notice of its end is lost.
const waitPeriod = time.Second

// A waiting client checks, with exponential backoff, that the queue still has the job.
const firstLostCheck, maxLostCheckPause = 5 * time.Second, 2 * time.Minute

// Report returns what is known of a submission now, or fails with client.ErrNotFound. While it
// waits, its place assumes that nothing more arrives, and is approximate with many tenants.
func (c *Client) Report(ctx context.Context, id string) (*api.Report, error) {
	return c.withRecord(ctx, "get", id, func(record broker.Record) (*api.Report, error) {
		if record.Done() {
			return c.finalReport(ctx, record)
		}
		report := c.pendingReport(ctx, snapshot{record, c.unserved(ctx, record)})
		if record.Claim == nil {
			return report, nil
		}
		var tally broker.Tally
		err := c.broker.ReadProgress(ctx, id, &tally)
		report.Compile, report.Tests = tally.Compile, append(report.Tests, tally.Tests...)
		for _, test := range report.Tests {
			if test.Verdict == api.VerdictAccepted {
				report.Passed++
			}
		}
		return report, err
	})
}

// withRecord applies use to the record of a submission.
func (c *Client) withRecord(ctx context.Context, verb, id string, use func(broker.Record) (*api.Report, error)) (report *api.Report, err error) {
	record, err := c.submissionRecord(ctx, id)
	if err == nil {
		report, err = use(record)
	}
	if err != nil {
		return nil, fmt.Errorf("%s submission %.64q: %w", verb, id, err)
	}
	return report, nil
}

func (c *Client) submissionRecord(ctx context.Context, id string) (record broker.Record, err error) {
	if err = contract.CheckID(id); err == nil {
		record, err = c.broker.Record(ctx, id)
	}
	if err == nil {
		err = checkFound(record, broker.KindSubmission)
	}
	return record, err
}

func checkFound(record broker.Record, kind broker.Kind) error {
	if !record.Stored() || record.Kind != kind {
		return contract.Refuse(api.CodeNotFound, "the fleet has no such %s", kind)
	}
	return nil
}

func (c *Client) pendingReport(ctx context.Context, s snapshot) *api.Report {
	report := s.PendingReport()
	if report.Message = waitingFor(s.unserved); report.Queue != nil {
		*report.Queue = c.broker.Place(ctx, s.Record)
	}
	return report
}

func (c *Client) finalReport(ctx context.Context, record broker.Record) (*api.Report, error) {
	var outcome broker.Outcome
	if err := c.broker.UnpackResult(ctx, *record.Outcome, &outcome); err != nil {
		return nil, fmt.Errorf("read the result: %w", err)
	} else if outcome.Error != nil {
		return nil, contract.Refusal{Cause: outcome.Error}
	} else if outcome.Report == nil {
		return nil, errors.New("the stored result has no report")
	}
	return outcome.Report, nil
}

// Wait returns a submission's final report, whatever restarts meanwhile. It fails with
// ErrNoWorker if none can serve the submission for longer than the client's patience.
// The submission then stays queued, as it does if ctx ends first. If the daemons refuse it,
// Wait fails with their [*api.Error].
func (c *Client) Wait(ctx context.Context, id string) (report *api.Report, err error) {
	record, err := c.await(ctx, id, broker.KindSubmission)
	if err == nil {
		report, err = c.finalReport(ctx, record)
	}
	if err != nil {
		return nil, fmt.Errorf("wait for submission %.64q: %w", id, err)
	}
	return report, nil
}

func (c *Client) await(ctx context.Context, id string, kind broker.Kind) (last broker.Record, _ error) {
	for snapshot, err := range c.watch(ctx, id, kind, waitPeriod) {
		if err != nil {
			return last, err
		}
		last = snapshot.Record
	}
	return last, nil
}

// snapshot is a record, and why no worker can serve it if that is so.
type snapshot struct {
	broker.Record
	unserved string
}

// watch ends with a record that is done, or with an error.
func (c *Client) watch(ctx context.Context, id string, kind broker.Kind, period time.Duration) iter.Seq2[snapshot, error] {
	return func(yield func(snapshot, error) bool) {
		if err := contract.CheckID(id); err != nil {
			yield(snapshot{}, err)
			return
		}
		var since time.Time
		began, nextLostCheck := time.Now(), firstLostCheck
		for record, err := range c.broker.Watch(ctx, id, period) {
			l := snapshot{Record: record}
			if err == nil {
				err = checkFound(record, kind)
			}
			if err == nil && !record.Done() {
				if waited := time.Since(began); waited >= nextLostCheck {
					nextLostCheck = waited + min(waited, maxLostCheckPause)
					_ = c.broker.EndIfLost(ctx, record) // The next poll shows the outcome, or the outage.
				}
				l.unserved = c.unserved(ctx, record)
			}
			if l.unserved == "" {
				since = time.Time{}
			} else if since.IsZero() {
				since = time.Now()
			}
			if l.unserved != "" && time.Since(since) >= c.patience {
				err = fmt.Errorf("%w: %s", ErrNoWorker, l.unserved)
			}
			if !yield(l, err) || err != nil {
				return
			}
		}
	}
}

// unserved says why no worker has or would take a job that is not done. While the
// workers cannot be listed it says nothing: reading the record reports that.
func (c *Client) unserved(ctx context.Context, record broker.Record) (why string) {
	_, err := c.roster(ctx, func(roster broker.Roster) bool {
		why = ""
		if record.Claim == nil || !slices.ContainsFunc(roster, func(p broker.Presence) bool { return p.ID == record.Claim.Worker }) {
			why = roster.Unserved(record.Needs)
		}
		return why == ""
	})
	if err != nil {
		return ""
	}
	return why
}

func waitingFor(unserved string) string {
	if unserved == "" {
		return ""
	}
	return ErrNoWorker.Error() + ": " + unserved
}

// roster returns the cached list of workers if good accepts it, and otherwise reads a fresh one.
func (c *Client) roster(ctx context.Context, good func(broker.Roster) bool) (broker.Roster, error) {
	roster, err := c.broker.Roster(ctx, 2*time.Second)
	if err == nil && !good(roster) {
		if roster, err = c.broker.Roster(ctx, 20*time.Millisecond); err == nil {
			good(roster)
		}
	}
	return roster, err
}
