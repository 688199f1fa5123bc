package fleet

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// idBytes is the length of an id before it is written in hexadecimal.
const idBytes = 16

// Submit queues a submission and returns its first report, once the broker has stored it.
// If no worker can judge it now, it waits for one, and the report's Message says so.
//
// Only a daemon checks a whole submission, so a refusal may come once it is a worker's turn.
// Judge, Wait, Events, Report and Cancel then fail with the daemon's [*api.Error], and the
// idempotency key is free again.
func (c *Client) Submit(ctx context.Context, submission api.Submission, options ...client.SubmitOption) (*api.Report, error) {
	record, err := c.submit(ctx, &submission, options)
	var report *api.Report
	if err == nil && record.Done() {
		report, err = c.finalReport(ctx, record)
	} else if err == nil {
		report = c.pendingReport(ctx, snapshot{record, c.unserved(ctx, record)})
	}
	if err != nil {
		return nil, fmt.Errorf("submit: %w", err)
	}
	return report, nil
}

func (c *Client) submit(ctx context.Context, s *api.Submission, options []client.SubmitOption) (none broker.Record, _ error) {
	key, err := contract.Key(options)
	if err == nil {
		err = contract.CheckSubmission(s)
	}
	if err != nil {
		return none, err
	}
	lane, err := broker.SubmissionLane(s)
	if err != nil {
		return none, err
	}
	if n := s.Tests(); n == 0 || n > api.MaxTests {
		return none, contract.Invalid("problem.tests", "has %d tests; want 1 to %d", n, api.MaxTests)
	}
	return c.enqueue(ctx, lane, broker.Record{Kind: broker.KindSubmission, Tests: s.Tests()}, key, s, broker.SubmissionParts(s))
}

// enqueue fills in the record and queues the job, unless key has been used for it before.
func (c *Client) enqueue(
	ctx context.Context, lane broker.Lane, record broker.Record, key string, request broker.Request, parts []broker.Part,
) (broker.Record, error) {
	data, err := contract.Encode(request)
	if err != nil {
		return record, err
	}
	digest := sha256.Sum256(data)
	record.ID, record.Digest = newID(lane.Tenant, key), hex.EncodeToString(digest[:])
	record.Needs, record.Subject, record.SubmittedAt = lane.Needs, lane.Subject(), time.Now().UTC()
	if key != "" {
		if old, err := c.recordOfKey(ctx, record.ID); err != nil || old.Stored() {
			return old, errors.Join(err, sameRequest(old, record))
		}
	}
	if err := c.checkLanguages(ctx, parts); err != nil {
		return record, err
	}
	if err := c.broker.NoteUses(ctx, lane.Tenant, request.StoredFiles()); err != nil {
		return record, err
	}
	job := broker.Job{Record: record}
	if job.Request, err = c.broker.PackRequest(ctx, broker.Origin{Tenant: lane.Tenant, ID: record.ID}, data); err != nil {
		return record, err
	}
	err = c.broker.Enqueue(ctx, lane, &job)
	if record = job.Record; err != nil {
		return record, err
	}
	stored, err := c.broker.Change(ctx, record, func(r *broker.Record) bool { return !r.Stored() })
	if err != nil {
		return record, err
	}
	return stored, sameRequest(stored, record)
}

// recordOfKey frees the key of a submission that was refused or erased, as a daemon does.
func (c *Client) recordOfKey(ctx context.Context, id string) (broker.Record, error) {
	record, err := c.broker.Record(ctx, id)
	if err == nil && (record.Refused || record.Deleted()) {
		return broker.Record{}, c.broker.Forget(ctx, record)
	}
	return record, err
}

// newID makes the same id of the same key, so that the record of a key needs no index.
func newID(tenant, key string) string {
	id := sha256.Sum256(fmt.Appendf(nil, "%q %q", tenant, key))
	if key == "" {
		_, _ = rand.Read(id[:]) // never fails
	}
	return hex.EncodeToString(id[:idBytes])
}

func sameRequest(stored, ours broker.Record) error {
	if stored.Stored() && stored.Digest != ours.Digest {
		return contract.Refuse(api.CodeKeyReused, "the idempotency key was used for another request, the submission %s", stored.ID)
	}
	return nil
}

// checkLanguages refuses a misspelt language, for which a job would wait for ever.
// A language that is known but not installed is allowed, as it may yet be.
func (c *Client) checkLanguages(ctx context.Context, parts []broker.Part) error {
	var unknown broker.Part
	_, err := c.roster(ctx, func(roster broker.Roster) bool {
		unknown = broker.Part{}
		for _, t := range slices.Backward(parts) {
			knows := func(p broker.Presence) bool {
				image, present := p.Image(t.Image)
				_, ok := p.LanguageIn(image, t.Language)
				// An image that is yet to be imported may define it.
				return ok || len(p.Languages) == 0 || t.Image != "" && !present
			}
			if len(roster) > 0 && !slices.ContainsFunc(roster, knows) {
				unknown = t
			}
		}
		return unknown.Language == ""
	})
	if err == nil && unknown.Language != "" {
		err = contract.Invalid(unknown.LanguageField, "no worker knows a language %q", unknown.Language)
	}
	return err
}

// Judge submits and waits for the final report. If ctx ends first, or no worker can
// serve the submission, Judge cancels it. [client.WithProgress] reports what happens meanwhile.
func (c *Client) Judge(ctx context.Context, submission api.Submission, options ...client.SubmitOption) (*api.Report, error) {
	var id string
	report, err := contract.Judge(ctx, contract.Reporting(c, options), func(ctx context.Context) (*api.Report, error) {
		record, err := c.submit(ctx, &submission, options)
		if err != nil {
			return nil, fmt.Errorf("submit: %w", err)
		}
		id = record.ID
		return record.PendingReport(), nil
	})
	if errors.Is(err, ErrNoWorker) {
		contract.Withdraw(ctx, c, id)
	}
	return report, err
}

// Cancel stops a submission and returns its final report, which has no tests. One
// that is done already stays as it is.
func (c *Client) Cancel(ctx context.Context, id string) (*api.Report, error) {
	return c.withRecord(ctx, "cancel", id, func(record broker.Record) (*api.Report, error) {
		record, err := c.cancel(ctx, record)
		if err != nil {
			return nil, err
		}
		return c.finalReport(ctx, record)
	})
}

func (c *Client) cancel(ctx context.Context, record broker.Record) (broker.Record, error) {
	waiting := false
	record, err := c.broker.Change(ctx, record, func(r *broker.Record) bool {
		waiting = r.Claim == nil
		r.Abandon(api.VerdictCancelled, &api.Error{Code: api.CodeUnavailable, Message: "cancelled"})
		return true
	})
	if err == nil && waiting {
		c.broker.Dequeue(ctx, record)
	}
	return record, err
}
