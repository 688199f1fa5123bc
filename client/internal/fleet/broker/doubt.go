package broker

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// A doubt stands for a number of looks and not for a time, so that an outage does not use it up.
const doubtLooks, doubtPause = 40, 100 * time.Millisecond

// Doubt asks the holder of a record's claim to Confirm it, and returns the record once that has
// or its time is over. The queue cannot tell: it also delivers a job again when the broker was
// away for ClaimTime, or has forgotten its last deliveries in a crash.
func (b *Broker) Doubt(ctx context.Context, known Record, doubter string) (Record, error) {
	r, err := b.Change(ctx, known, func(r *Record) bool {
		if r.Claim == nil || r.DoubtedBy(doubter) {
			return false
		}
		r.Claim = r.Claim.doubted(doubter)
		return true
	})
	for looks := 0; err == nil && r.DoubtedBy(doubter) && looks < doubtLooks; looks++ {
		if err = contract.Sleep(ctx, doubtPause); err == nil {
			r, err = b.Record(ctx, known.ID)
		}
		if err == nil && !r.Stored() {
			err = errors.New("the record has vanished")
		}
	}
	return r, err
}

// Confirm answers a Doubt of the claim with this token, if there is one.
func (b *Broker) Confirm(ctx context.Context, known Record, token string) error {
	_, err := b.Change(ctx, known, func(r *Record) bool {
		if r.Claim == nil || r.Claim.Token != token || r.Claim.Doubter == "" {
			return false
		}
		r.Claim = r.Claim.doubted("")
		return true
	})
	return err
}

// DoubtedBy reports whether the record has a claim whose holder has not answered this doubter.
func (r *Record) DoubtedBy(doubter string) bool { return r.Claim != nil && r.Claim.Doubter == doubter }

// doubted returns a copy, since copies of a record share their claim.
func (c Claim) doubted(doubter string) *Claim {
	c.Doubter = doubter
	return &c
}

// EndIfLost ends a job that neither the queue nor a worker has, for which everybody would wait
// for ever. A purge of the queue leaves such records, and so can a server that loses power.
func (b *Broker) EndIfLost(ctx context.Context, known Record) error {
	if queued, err := b.queued(ctx, known); queued || err != nil {
		return err
	}
	doubter := rand.Text()
	current, err := b.Doubt(ctx, known, doubter)
	if err != nil {
		return err
	}
	_, err = b.Change(ctx, current, func(r *Record) bool {
		if !r.Stored() || r.Sequence != known.Sequence || r.Claim != nil && !r.DoubtedBy(doubter) {
			return false
		}
		r.Abandon(api.VerdictInternalError, &api.Error{Code: api.CodeInternal, Message: "NATS has lost it from the queue: submit it anew"})
		return true
	})
	return err
}

func (b *Broker) queued(ctx context.Context, r Record) (bool, error) {
	m, err := retryFor(ctx, b, func(ctx context.Context) (*nats.RawStreamMsg, error) {
		return b.leader.GetMsg(workStream, r.Sequence, nats.Context(ctx))
	})
	if errors.Is(err, nats.ErrMsgNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	// A server gives out again the numbers of what it has lost.
	var job Job
	return json.Unmarshal(m.Data, &job) == nil && job.Record.ID == r.ID, nil
}
