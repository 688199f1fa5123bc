package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Kind says what a job asks for.
type Kind string

// The kinds.
const (
	KindSubmission Kind = "submission"
	KindExecution  Kind = "execution"
)

// Record is the state of one job.
type Record struct {
	ID   string `json:"id"`
	Kind Kind   `json:"kind"`
	// Digest is the request's SHA-256, which tells a repeat from a reused key.
	Digest      string    `json:"digest"`
	Needs       Needs     `json:"needs"`
	Tests       int       `json:"tests,omitzero"`
	SubmittedAt time.Time `json:"submitted_at"`
	// Sequence is the job's number in the queue, once that is known.
	Sequence uint64 `json:"sequence,omitzero"`
	// Subject is that of the job's Lane. The first version of the layout did not keep it.
	Subject string `json:"subject,omitempty"`

	// Claim is set while a worker has the job.
	Claim    *Claim    `json:"claim,omitempty"`
	Failures []Failure `json:"failures,omitempty"`
	// Outcome holds an Outcome. It is set once.
	Outcome *Body `json:"outcome,omitempty"`
	// Refused says that the Outcome is a daemon's refusal.
	Refused bool `json:"refused,omitzero"`

	// revision is 0 in a record that is not stored.
	revision uint64
}

// Claim is one attempt at a job.
type Claim struct {
	// Token is random, and Worker the id of a Presence.
	Token  string    `json:"token"`
	Worker string    `json:"worker"`
	Host   string    `json:"host"`
	Since  time.Time `json:"since"`
	// Challenger is set from a Challenge until the holder has answered.
	Challenger string `json:"doubter,omitempty"`
}

// Failure is an attempt that gave no result.
type Failure struct {
	Worker string    `json:"worker"`
	Host   string    `json:"host"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}

// Outcome is how a job ended. A submission always has a Report; an execution has one of the others.
// A refused submission has an Error too. Its Report is for clients that do not look there.
type Outcome struct {
	Report    *api.Report          `json:"report,omitempty"`
	Execution *api.ExecutionResult `json:"execution,omitempty"`
	Error     *api.Error           `json:"error,omitempty"`
	// Request is kept with the Report of a single run, since the job is gone by then.
	Request *api.Submission `json:"request,omitempty"`
}

// Done reports whether the job has its outcome.
func (r *Record) Done() bool { return r.Outcome != nil }

// Stored reports whether the record was read from the broker.
func (r *Record) Stored() bool { return r.revision != 0 }

// PendingReport returns the report of a submission that is not done, without its tests.
func (r *Record) PendingReport() *api.Report {
	report := &api.Report{ID: r.ID, State: api.StateQueued, Total: r.Tests, Tests: []api.TestResult{}, SubmittedAt: r.SubmittedAt}
	if len(r.Needs.Toolchains) > 0 {
		report.Language = r.Needs.Toolchains[0].Language
	}
	if r.Claim == nil {
		report.Queue = &api.QueuePlace{}
	} else {
		report.State, report.Host, report.StartedAt = api.StateRunning, r.Claim.Host, r.Claim.Since
	}
	return report
}

// Abandon ends the job without a result from any host.
func (r *Record) Abandon(verdict api.Verdict, cause *api.Error) {
	outcome := Outcome{Error: cause}
	if r.Kind == KindSubmission {
		report := r.PendingReport()
		report.State, report.Queue, report.FinishedAt = api.StateDone, nil, time.Now().UTC()
		report.Verdict, report.Message = verdict, cause.Message
		if outcome.Report = report; !r.Refused {
			outcome.Error = nil
		}
	}
	data, _ := json.Marshal(outcome) // strings and whole numbers
	r.Claim, r.Outcome = nil, &Body{Inline: data}
}

// Refuse ends the job with a daemon's refusal.
func (r *Record) Refuse(cause *api.Error) {
	r.Refused = true
	r.Abandon(api.VerdictInternalError, cause)
}

// Deleted reports whether an erasure or an operator has left only a marker of the record.
func (r *Record) Deleted() bool { return r.Stored() && r.Kind == "" }

const resultsStream = "KV_" + resultsBucket

func recordSubject(id string) string { return "$KV." + resultsBucket + "." + id }

// Record reads from the leader, since a replica may not yet have what its caller has
// just written. If there is no record, it returns one that is not Stored.
func (b *Broker) Record(ctx context.Context, id string) (Record, error) {
	m, err := b.last(ctx, resultsStream, recordSubject(id))
	if m == nil {
		return Record{}, err
	}
	return decodeRecord(id, m.Data, m.Sequence)
}

// Forget frees the id of a record that is done, unless another has been stored under it since.
func (b *Broker) Forget(ctx context.Context, r Record) error {
	return b.purge(ctx, resultsStream, nats.StreamPurgeRequest{Subject: recordSubject(r.ID), Sequence: r.revision + 1})
}

func decodeRecord(id string, data []byte, revision uint64) (Record, error) {
	r := Record{ID: id, revision: revision}
	if len(data) == 0 {
		// It has been deleted. It counts as done, so that its job is dropped.
		r.Outcome = &Body{}
	} else if err := json.Unmarshal(data, &r); err != nil {
		return r, fmt.Errorf("the record of %s is damaged: %w", id, err)
	}
	return r, nil
}

// Change stores what edit makes of a record, unless edit returns false, and returns the
// record as it then stands. It starts from known, which saves a read if that is current;
// if another write came first, it calls edit again. It never calls edit on a record that
// is done, and that is why a job has one outcome.
func (b *Broker) Change(ctx context.Context, known Record, edit func(*Record) bool) (Record, error) {
	for {
		next := known
		if known.Done() || !edit(&next) {
			return known, nil
		}
		if err := b.write(ctx, &next); !conflicts(err) {
			return next, err
		}
		current, err := b.Record(ctx, known.ID)
		if err != nil {
			return known, err
		}
		if current.revision == known.revision {
			// A cluster also refuses a write while an earlier one is still being replicated.
			if err := contract.Sleep(ctx, time.Millisecond+rand.N(time.Millisecond)); err != nil {
				return known, err
			}
		} else if current.Stored() {
			known = current
		} else {
			known.revision = 0 // it has expired
		}
	}
}

// DropOutcome drops the outcome of a record that is done and has been read.
func (b *Broker) DropOutcome(ctx context.Context, r Record) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	b.DropBody(ctx, *r.Outcome)
	r.Outcome = &Body{}
	_ = b.write(ctx, &r) // It expires anyway.
}

func (b *Broker) write(ctx context.Context, r *Record) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	r.revision, err = retryFor(ctx, b, func(ctx context.Context) (uint64, error) { return b.results.Update(ctx, r.ID, data, r.revision) })
	return err
}

// Polls of a queued job back off. The first is early, in case a change was missed while subscribing.
const minPoll, maxPoll = 100 * time.Millisecond, 2 * time.Second

// Watch yields a record at once, on every change, and on every poll; a claimed one is polled
// once a period. It ends with an error, or after a record that is done or not stored.
func (b *Broker) Watch(ctx context.Context, id string, period time.Duration) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		changes := make(chan *nats.Msg, 8)
		sub, err := b.conn.ChanSubscribe(changeSubjects+id, changes)
		if err != nil {
			yield(Record{}, err)
			return
		}
		defer func() { _ = sub.Unsubscribe() }()
		r, err := b.Record(ctx, id)
		for pause := minPoll; yield(r, err) && err == nil && r.Stored() && !r.Done(); pause = min(2*pause, maxPoll) {
			wait := pause
			if r.Claim != nil {
				wait = period
			}
			select {
			case <-ctx.Done():
				err = ctx.Err()
			case <-time.After(wait):
				r, err = b.Record(ctx, id)
			case m := <-changes:
				if revision, _ := strconv.ParseUint(m.Header.Get("Nats-Sequence"), 10, 64); revision > r.revision {
					r, err = decodeRecord(id, m.Data, revision)
				}
			}
		}
	}
}
