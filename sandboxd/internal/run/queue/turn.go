package queue

import (
	"context"
	"slices"
	"time"
)

// grace is the longest that a turn is kept, and so that a core idles for it.
const grace = 25 * time.Millisecond

// turn stands in for the lease that a submission is about to ask for. Without it,
// a core would go to somebody else in the instant between two tests, even if the
// submission has the lowest virtual time. It waits, is granted and is charged like any waiter.
type turn struct {
	*waiter
	expiry *time.Timer
}

type ticketKey struct{}

// Context marks the leases that are acquired under it as this submission's.
// The submission must be judged under it to keep its turn between two leases.
func (t *Ticket) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, ticketKey{}, t)
}

func ticketOf(ctx context.Context) *Ticket {
	t, _ := ctx.Value(ticketKey{}).(*Ticket)
	return t
}

// Expect says how many more leases the submission under ctx may ask for, so that
// no core is kept for it after its last. Without a ticket it does nothing.
func Expect(ctx context.Context, leases int) {
	t := ticketOf(ctx)
	if t == nil {
		return
	}
	t.queue.lock()
	defer t.queue.unlock()
	t.expect(leases)
}

func (t *Ticket) expect(leases int) {
	t.expected = leases
	for len(t.turns) > leases {
		t.dropTurn(len(t.turns) - 1)
	}
}

func (t *Ticket) keepTurn(n need) {
	if t.left || t.asking > 0 || t.expected <= len(t.turns) {
		return
	}
	q := t.queue
	w := q.newWaiter(t.flow, t, n)
	q.enqueue(w)
	t.turns = append(t.turns, turn{w, time.AfterFunc(grace, func() {
		q.lock()
		defer q.unlock()
		if i := slices.IndexFunc(t.turns, func(kept turn) bool { return kept.waiter == w }); i >= 0 {
			t.dropTurn(i)
		}
	})})
}

// resume gives up the oldest kept turn, and reports whether it had been granted.
func (t *Ticket) resume() bool {
	if len(t.turns) == 0 {
		return false
	}
	granted := t.turns[0].lease != nil
	t.dropTurn(0)
	return granted
}

func (t *Ticket) dropTurn(i int) {
	t.turns[i].expiry.Stop()
	t.queue.withdraw(t.turns[i].waiter)
	t.turns = slices.Delete(t.turns, i, i+1)
}
