package broker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Job is a message of the work queue.
type Job struct {
	// Record is the job's initial record. A worker that finds none stored creates it
	// from this, so a client that dies right after queueing leaves nothing half done.
	Record Record `json:"record"`
	// Request is an api.Submission or an api.Execution, as Record.Kind says.
	Request Body `json:"request"`
}

// Request is an *api.Submission or an *api.Execution.
type Request interface{ StoredFiles() api.FileRefs }

// Enqueue stores the job in the queue, and notes in its record where.
func (b *Broker) Enqueue(ctx context.Context, lane Lane, job *Job) error {
	job.Record.Subject = lane.Subject()
	data, err := json.Marshal(job)
	if err != nil {
		return err
	}
	full := contract.Backoff{Limit: b.cfg.Backoff, MaxPause: 5 * time.Second}
	for {
		// This expects the tenant's place at the front to be empty.
		lane.Backlog = false
		sequence, err := b.publish(ctx, lane, data, jetstream.WithExpectLastSequencePerSubject(0))
		if conflicts(err) {
			lane.Backlog = true
			sequence, err = b.publish(ctx, lane, data)
		}
		if !errors.Is(err, contract.Code(api.CodeQueueFull)) {
			job.Record.Sequence, job.Record.Subject = sequence, lane.Subject()
			return err
		}
		if err := full.Wait(ctx, err); err != nil {
			b.DropBody(context.WithoutCancel(ctx), job.Request)
			return err
		}
	}
}

func (b *Broker) publish(ctx context.Context, lane Lane, data []byte, options ...jetstream.PublishOpt) (uint64, error) {
	// The id lets the server drop a duplicate, sent because the first reply was lost.
	options = append(options, jetstream.WithMsgID(rand.Text()))
	ack, err := retryFor(ctx, b, func(ctx context.Context) (*jetstream.PubAck, error) {
		return b.js.Publish(ctx, lane.Subject(), data, options...)
	})
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Dequeue removes a job whose record is done. If that fails, the next worker to get the job does it.
func (b *Broker) Dequeue(ctx context.Context, r Record) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	// If the queue has lost the job, its number may now be another's.
	if job, _, _ := b.queued(ctx, r); job != nil && b.work.DeleteMsg(ctx, r.Sequence) == nil {
		b.DropBody(ctx, job.Request)
	}
}

// QueuedRequest returns the request of a job that is still in the queue, or nil.
func (b *Broker) QueuedRequest(ctx context.Context, r Record) ([]byte, error) {
	job, _, err := b.queued(ctx, r)
	if job == nil {
		return nil, err
	}
	return b.Request(ctx, job.Request)
}

// Load counts the jobs of a lane, those that are being judged included.
type Load struct {
	Lane
	Jobs int
}

// ErrNoQueue says that the broker has lost the layout; see Repair.
var ErrNoQueue = jetstream.ErrStreamNotFound

// Lanes lists those that hold jobs. It makes one attempt.
func (b *Broker) Lanes(ctx context.Context) ([]Load, error) {
	loads, _, err := b.listLanes(ctx)
	return loads, err
}

// listLanes also returns the number of the newest job.
func (b *Broker) listLanes(ctx context.Context) (loads []Load, newest uint64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	// Not through b.work, whose Info is not safe for concurrent use.
	info, err := b.leader.StreamInfo(workStream, &nats.StreamInfoRequest{SubjectsFilter: workSubjects + ">"}, nats.Context(ctx))
	if errors.Is(err, nats.ErrStreamNotFound) {
		return nil, 0, ErrNoQueue
	} else if err != nil {
		return nil, 0, fmt.Errorf("list the queue: %w", err)
	}
	for subject, jobs := range info.State.Subjects {
		if lane, ok := parseLane(subject); ok {
			loads = append(loads, Load{lane, int(jobs)})
		}
	}
	return loads, info.State.LastSeq, nil
}

// NotifyRequeued tells the other workers of a returned job, since the server does not.
func (b *Broker) NotifyRequeued(lane Lane) {
	_ = b.conn.Publish(wakeSubjects+strings.TrimPrefix(lane.Subject(), workSubjects), []byte(b.self)) // Their periodic scan finds it otherwise.
}

// OnArrival calls arrived for most jobs as they are queued, or given back by
// another worker, until stop is called.
func (b *Broker) OnArrival(arrived func(Lane)) (stop func(), err error) {
	sub, err := b.conn.Subscribe(wakeSubjects+">", func(m *nats.Msg) {
		if lane, ok := parseLane(workSubjects + strings.TrimPrefix(m.Subject, wakeSubjects)); ok && string(m.Data) != b.self {
			arrived(lane)
		}
	})
	return func() { _ = sub.Unsubscribe() }, err
}
