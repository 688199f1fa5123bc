package queue

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

// Demand describes the work that wants a lease.
type Demand struct {
	Tenant   string
	Priority api.Priority
	// Cores is how many are needed at once. Zero means one.
	Cores int
	// Share is as in api.Run.
	Share float64
	// MinCores, if set, is how many will do while workspaces have borrowed one.
	MinCores int
	// Memory is the most that the work can use.
	Memory api.Size
	// Output is memory for what the work prints. It is leased as far as the budget
	// goes, and is never the reason for a refusal.
	Output api.Size
	// Admitted marks a step of work that was accepted earlier. It waits however
	// full the queue is, so whoever accepted that work must bound it. If it needs
	// more memory than workspaces leave of the budget, it gets all of that.
	Admitted bool
}

type need struct {
	cores  int
	memory api.Size
}

// least is the smallest part of its full need n with which d can run.
func (d Demand) least(n need) need {
	if d.MinCores > 0 {
		n.cores = min(n.cores, d.MinCores)
	}
	if n.memory = min(n.memory, max(d.Memory, 0)); d.Admitted {
		n.memory = 0
	}
	return n
}

type waiter struct {
	slot
	need
	// least is what workspaces must leave for it. It is zero for a kept turn.
	least  need
	flow   *flow
	ticket *Ticket
	// rank orders a flow's waiters: the arrival of the submission, or of the run.
	rank, arrival uint64
	// run marks a waiter that counts against the bounds.
	run bool
	// granted is closed once lease is set. It is nil for a kept turn.
	granted chan struct{}
	lease   *Lease
}

func (w *waiter) before(other *waiter) bool {
	if w.rank != other.rank {
		return w.rank < other.rank
	}
	return w.arrival < other.arrival
}

func (w *waiter) count(n int) {
	if w.run {
		w.flow.count(tally{runs: n})
	}
	if w.ticket != nil && w.granted != nil {
		w.ticket.asking += n
	}
}

// Lease is the sole use of some cores, and a part of the memory budget.
type Lease struct {
	queue  *Queue
	cpus   []int
	single [1]int // backs cpus in the usual case
	memory api.Size
	flow   *flow
	ticket *Ticket
	since  time.Duration
	// preempt is set on an idle lease.
	preempt func()
	// index is its place in queue.leases, or -1 once released. queue.mu guards it.
	index int
}

// Acquire waits until the demand can be met or ctx ends, in which case it
// returns ctx.Err(). The work belongs to ctx's owner. The caller must release the lease.
func (q *Queue) Acquire(ctx context.Context, d Demand) (*Lease, error) {
	n, err := q.measure(d)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t, key := ticketOf(ctx), flowKey{owner.From(ctx), d.Tenant}

	q.lock()
	onWait, began := q.cfg.OnWait, q.now
	c := q.class(d.Priority)
	if t != nil && (t.left || t.flow.class != c || t.flow.flowKey != key) {
		t = nil
	}
	lease, w, err := q.request(q.flow(c, key, d.Share), t, n, d)
	q.unlock()
	if w != nil {
		lease, err = q.await(ctx, w)
	}
	if err == nil && onWait != nil {
		onWait(c.priority, lease.since-began)
	}
	return lease, err
}

func (q *Queue) measure(d Demand) (need, error) {
	n := need{cores: max(d.Cores, 1), memory: max(d.Memory, 0)}
	if n.cores > len(q.cores) {
		return n, fmt.Errorf("%w: %d of %d", ErrTooLarge, n.cores, len(q.cores))
	}
	if q.memory > 0 && n.memory > q.memory && !d.Admitted {
		return n, fmt.Errorf("%w: %v of %v", ErrMemory, n.memory, q.memory)
	}
	if n.memory += d.Output; q.memory > 0 {
		n.memory = min(n.memory, q.memory)
	}
	return n, nil
}

// request returns a lease, a waiter or a refusal.
func (q *Queue) request(f *flow, t *Ticket, n need, d Demand) (*Lease, *waiter, error) {
	itsTurn := !q.live.backlogged() && !q.batch.backlogged()
	if t != nil {
		t.expected--
		itsTurn = t.resume() || itsTurn
	}
	least := d.least(n)
	if err := q.checkLeft(least); err != nil {
		q.retire(f)
		return nil, nil, err
	}
	if itsTurn && q.fits(q.trim(n)) {
		for f := range f.path {
			if !f.peers.backlogged() {
				f.lag = 0
			}
			q.catchUp(f)
		}
		return q.take(f, t, q.trim(n)), nil, nil
	}
	if !d.Admitted {
		if err := q.checkRoom(f, "runs", func(t *tally) int { return t.runs }, 0); err != nil {
			q.retire(f)
			return nil, nil, err
		}
	}
	w := q.newWaiter(f, t, n)
	w.least, w.run, w.granted = least, !d.Admitted, make(chan struct{})
	q.enqueue(w)
	return nil, w, nil
}

func (q *Queue) newWaiter(f *flow, t *Ticket, n need) *waiter {
	q.arrivals++
	w := &waiter{need: n, flow: f, ticket: t, rank: q.arrivals, arrival: q.arrivals}
	if t != nil {
		w.rank = t.arrival
	}
	return w
}

func (q *Queue) await(ctx context.Context, w *waiter) (*Lease, error) {
	select {
	case <-w.granted:
		return w.lease, nil
	case <-ctx.Done():
	}
	q.lock()
	defer q.unlock()
	q.withdraw(w)
	q.retire(w.flow)
	return nil, ctx.Err()
}

// withdraw undoes a waiter, whether or not it has been granted.
func (q *Queue) withdraw(w *waiter) {
	if w.lease != nil {
		q.giveBack(w.lease)
	} else {
		q.dequeue(w)
	}
}

func (q *Queue) fits(n need) bool {
	wanted := q.reserved.cores - len(q.reserved.borrowed)
	return q.within(n, need{cores: max(len(q.free)-wanted, 0), memory: q.left().memory - q.leased})
}

func (q *Queue) grant(w *waiter) {
	q.dequeue(w)
	w.lease = q.take(w.flow, w.ticket, q.trim(w.need))
	if w.granted != nil {
		close(w.granted)
	}
}

func (q *Queue) take(f *flow, t *Ticket, n need) *Lease {
	rest := len(q.free) - n.cores
	l := &Lease{queue: q, memory: n.memory, flow: f, ticket: t, since: q.now, index: len(q.leases)}
	l.cpus = append(l.single[:0], q.free[rest:]...)
	slices.Sort(l.cpus)
	q.free, q.leases = q.free[:rest], append(q.leases, l)
	q.leased += n.memory
	f.leases++
	return l
}

func (q *Queue) giveBack(l *Lease) {
	last := len(q.leases) - 1
	moved := q.leases[last]
	q.leases[l.index], moved.index = moved, l.index
	q.leases[last], q.leases, l.index = nil, q.leases[:last], -1
	q.free = append(q.free, l.cpus...)
	q.leased -= l.memory
	l.flow.leases--
	for f := range l.flow.path {
		f.peers.lastRelease = f.virtualTime
	}
	if l.ticket != nil {
		l.ticket.used += l.cost()
	}
}

// cost is the core-seconds held so far.
func (l *Lease) cost() float64 { return (l.queue.now - l.since).Seconds() * float64(len(l.cpus)) }

// CPUs returns the numbers of the leased cores, in ascending order.
func (l *Lease) CPUs() []int { return slices.Clone(l.cpus) }

// Release gives the cores and the memory back. Further calls do nothing.
func (l *Lease) Release() {
	q := l.queue
	q.lock()
	defer q.unlock()
	l.release()
}

// Shrink releases the lease, and returns one that has no core and no more than memory.
func (l *Lease) Shrink(memory api.Size) *Lease {
	q := l.queue
	q.lock()
	defer q.unlock()
	rest := q.take(l.flow, l.ticket, need{memory: min(memory, l.memory)})
	l.release()
	return rest
}

func (l *Lease) release() {
	q := l.queue
	if l.index < 0 {
		return
	}
	contended := len(l.cpus) > 0 && (q.live.backlogged() || q.batch.backlogged())
	if l.preempt == nil && len(l.cpus) > 0 {
		q.history.lease.observe(l.cost())
	}
	if contended {
		q.history.busy.observe(float64(len(q.cores) - len(q.free) - len(q.reserved.borrowed)))
	}
	l.flow.markServed()
	q.giveBack(l)
	if l.ticket != nil && contended {
		l.ticket.keepTurn(need{len(l.cpus), l.memory})
	}
	q.retire(l.flow)
}

// AcquireNow leases memory at once, ahead of all who wait, or returns nil if the budget
// has too little left. The lease has a core only if one is free and nobody waits.
// It is for work that a holder of a lease may be waiting for.
func (q *Queue) AcquireNow(tenant string, memory api.Size) *Lease {
	q.lock()
	defer q.unlock()
	n := need{memory: memory}
	if !q.fits(n) {
		return nil
	}
	f := q.flow(&q.live, flowKey{tenant: tenant}, 0)
	if len(q.free) > 0 && !q.live.backlogged() && !q.batch.backlogged() {
		n.cores, f.lag = 1, 0
	}
	q.catchUp(f)
	return q.take(f, nil, n)
}
