package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// ClaimTime is how long a job stays a worker's after that has last extended its claim.
const ClaimTime = 10 * time.Second

const (
	// The server deletes a consumer that nobody has used for this long. Its jobs stay.
	frontExpiry   = 24 * time.Hour
	backlogExpiry = 10 * time.Minute
	// fetchTimeout is just under the library's own, whose expiry looks like an empty lane.
	fetchTimeout = 900 * time.Millisecond
	// slowOpen is how long a new lane may hold up the others, and openTimeout outlasts an election.
	slowOpen, openTimeout = 500 * time.Millisecond, 15 * time.Second
)

// Puller takes jobs one at a time. It is not safe for concurrent use.
type Puller struct {
	broker *Broker
	// consumers are by their filters.
	consumers map[string]*openConsumer
}

type openConsumer struct {
	opened, used time.Time
	// ready is closed once Consumer or err is set.
	ready chan struct{}
	jetstream.Consumer
	err error
}

// NewPuller returns a puller for one worker.
func (b *Broker) NewPuller() *Puller { return &Puller{b, map[string]*openConsumer{}} }

// Pull returns the next job of the lane's consumer, or nil if there is none now.
// Unless the lane is a backlog, that may be another tenant's.
func (p *Puller) Pull(ctx context.Context, lane Lane) (*Delivery, error) {
	filter := lane.Filter()
	c := p.open(ctx, filter, lane.Backlog)
	if c == nil {
		return nil, nil
	} else if c.err != nil {
		delete(p.consumers, filter)
		return nil, fmt.Errorf("open a lane: %w", c.err)
	}
	began := time.Now()
	batch, err := c.FetchNoWait(1)
	if err == nil {
		if message := <-batch.Messages(); message != nil {
			return newDelivery(message)
		}
		if err = batch.Error(); err == nil && time.Since(began) < fetchTimeout {
			return nil, nil
		}
	}
	// The consumer may be gone.
	delete(p.consumers, filter)
	if errors.Is(err, nats.ErrNoResponders) && time.Since(c.opened) < attemptTimeout {
		return nil, nil // A cluster describes a new consumer before that has a leader.
	}
	return nil, errors.Join(errors.New("a lane does not answer"), err)
}

// open returns nil while the consumer is slow to come, so that other lanes go on. A cluster
// that has lost a server may choose it to lead a new consumer, which then waits for an election.
func (p *Puller) open(ctx context.Context, filter string, backlog bool) *openConsumer {
	stale := func(_ string, c *openConsumer) bool { return time.Since(c.used) > backlogExpiry/2 }
	c := p.consumers[filter]
	if c == nil || stale(filter, c) {
		maps.DeleteFunc(p.consumers, stale)
		c = &openConsumer{opened: time.Now(), ready: make(chan struct{})}
		p.consumers[filter] = c
		go func() {
			defer close(c.ready)
			c.Consumer, c.err = p.broker.ensureConsumer(ctx, filter, backlog)
		}()
		select {
		case <-c.ready:
		case <-time.After(slowOpen):
		}
	}
	c.used = time.Now()
	select {
	case <-c.ready:
		return c
	default:
		return nil
	}
}

func (b *Broker) ensureConsumer(ctx context.Context, filter string, backlog bool) (jetstream.Consumer, error) {
	config := jetstream.ConsumerConfig{
		Durable: consumerName(filter), FilterSubject: filter, AckPolicy: jetstream.AckExplicitPolicy,
		// The workers bound what is in flight, and the record counts attempts.
		AckWait: ClaimTime, MaxAckPending: -1, MaxDeliver: -1, InactiveThreshold: frontExpiry,
	}
	if backlog {
		config.InactiveThreshold = backlogExpiry
	}
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	return retryFor(ctx, b, func(ctx context.Context) (jetstream.Consumer, error) {
		consumer, err := b.work.Consumer(ctx, config.Durable)
		if errors.Is(err, jetstream.ErrConsumerNotFound) {
			return b.work.CreateConsumer(ctx, config)
		}
		return consumer, err
	})
}

// Delivery is a claim on a job. It lapses after ClaimTime, and the job is then delivered
// again; so its methods report no failure.
type Delivery struct {
	Job
	Lane Lane
	// Sequence is the job's number in the queue.
	Sequence uint64
	message  jetstream.Msg
}

func newDelivery(message jetstream.Msg) (*Delivery, error) {
	d := &Delivery{message: message}
	var ok bool
	d.Lane, ok = parseLane(message.Subject())
	meta, err := message.Metadata()
	if err := errors.Join(err, json.Unmarshal(message.Data(), &d.Job)); err != nil || !ok || contract.CheckID(d.Record.ID) != nil {
		_ = message.Term() // It has no valid id, so no client can be told.
		return nil, errors.Join(fmt.Errorf("dropped a message on %.200q that is not a job", message.Subject()), err)
	}
	d.Sequence = meta.Sequence.Stream
	return d, nil
}

// Extend starts ClaimTime anew.
func (d *Delivery) Extend() { _ = d.message.InProgress() }

// Acknowledge removes the job from the queue. Its record must be done.
func (d *Delivery) Acknowledge() { _ = d.message.Ack() }

// Return gives the job back, to be delivered again after the delay.
func (d *Delivery) Return(delay time.Duration) { _ = d.message.NakWithDelay(delay) }
