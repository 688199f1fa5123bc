package queue

import (
	"context"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// idlePoll is how often idle work looks for a core. Nobody waits for it, so it needs no wake-up.
const idlePoll = 100 * time.Millisecond

// AcquireIdle waits until a core and memory are free and nothing else wants them. As soon as
// something does, the queue calls preempt, which must not block, and the holder must release the
// lease promptly.
func (q *Queue) AcquireIdle(ctx context.Context, memory api.Size, preempt func()) (*Lease, error) {
	for {
		if lease := q.takeIdle(need{cores: 1, memory: memory}, preempt); lease != nil {
			return lease, nil
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(idlePoll):
		}
	}
}

func (q *Queue) takeIdle(n need, preempt func()) *Lease {
	q.lock()
	defer q.unlock()
	if n = q.trim(n); q.contended() || !q.fits(n) {
		return nil
	}
	f := q.flow(&q.batch, flowKey{}, 0)
	q.catchUp(f)
	lease := q.take(f, nil, n)
	lease.preempt = preempt
	return lease
}

// contended reports whether a run or a workspace waits for a core or for memory.
func (q *Queue) contended() bool {
	return q.live.backlogged() || q.batch.backlogged() || len(q.reserved.pending) > 0
}

func (q *Queue) preemptIdle() {
	for _, l := range q.leases {
		if l.preempt != nil {
			l.preempt()
		}
	}
}
