// Package queue leases cores, so that no two timed runs share one.
//
//	q := queue.New(queue.Config{Cores: cores, MaxWaiting: 10000})
//	lease, err := q.Acquire(ctx, queue.Demand{Cores: 1})
//	defer lease.Release()
//	// run on lease.CPUs()
//
// Demands are met whole and in order of arrival. Nothing overtakes a demand for
// several cores, even if that leaves some idle, so it cannot starve.
package queue

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// The refusals, which Acquire returns without waiting.
var (
	ErrFull     = errors.New("the queue is full")
	ErrTooLarge = errors.New("more cores are asked for than the daemon has")
)

// Config configures a Queue.
type Config struct {
	// Cores lists the CPU numbers to lease.
	Cores []int
	// MaxWaiting bounds the demands that wait. With zero, none does.
	MaxWaiting int
	// OnWait, if set, hears how long each lease was waited for. It must not block.
	OnWait func(api.Priority, time.Duration)
}

// Demand describes the work that wants a lease. Only Cores affects when it gets one.
type Demand struct {
	Tenant   string
	Priority api.Priority
	// Cores is how many are needed at once. Zero means one.
	Cores  int
	Memory api.Size
	// Admitted marks a step of work that was accepted earlier. It waits however
	// full the queue is, so whoever accepted that work must bound it.
	Admitted bool
}

// Stats counts cores, and the demands that wait for them.
type Stats struct {
	Total, Busy, Waiting int
}

// Queue is safe for concurrent use.
type Queue struct {
	total, maxWaiting int

	mu      sync.Mutex
	free    []int
	waiting list.List // of *waiter
	line    []*Ticket
	active  int
}

type waiter struct {
	cores   int
	granted chan *Lease // buffered, so that granting never blocks
}

// Lease is the sole use of some cores.
type Lease struct {
	queue    *Queue
	cpus     []int
	released bool // guarded by queue.mu
}

// New returns a queue with every core free.
func New(cfg Config) *Queue {
	free := slices.Compact(slices.Sorted(slices.Values(cfg.Cores)))
	return &Queue{total: len(free), maxWaiting: cfg.MaxWaiting, free: free}
}

// Acquire waits until the demand can be met or ctx ends, in which case it
// returns ctx.Err(). The caller must release the lease.
func (q *Queue) Acquire(ctx context.Context, d Demand) (*Lease, error) {
	cores := max(d.Cores, 1)
	if cores > q.total {
		return nil, fmt.Errorf("%w: %d of %d", ErrTooLarge, cores, q.total)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	q.mu.Lock()
	if q.waiting.Len() == 0 && cores <= len(q.free) {
		defer q.mu.Unlock()
		return q.take(cores), nil
	}
	if !d.Admitted && q.waiting.Len() >= q.maxWaiting {
		q.mu.Unlock()
		return nil, fmt.Errorf("%w: at most %d may wait", ErrFull, q.maxWaiting)
	}
	w := &waiter{cores: cores, granted: make(chan *Lease, 1)}
	place := q.waiting.PushBack(w)
	q.mu.Unlock()

	select {
	case lease := <-w.granted:
		return lease, nil
	case <-ctx.Done():
	}

	q.mu.Lock()
	defer q.mu.Unlock()
	select {
	case lease := <-w.granted: // granted just as ctx ended
		q.free = append(q.free, lease.cpus...)
	default:
		q.waiting.Remove(place)
	}
	q.grant()
	return nil, ctx.Err()
}

// Stats returns the present counts.
func (q *Queue) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Stats{Total: q.total, Busy: q.total - len(q.free), Waiting: q.waiting.Len()}
}

// take leases the cores freed last, which are the least likely to be asleep.
func (q *Queue) take(cores int) *Lease {
	rest := len(q.free) - cores
	cpus := slices.Clone(q.free[rest:])
	slices.Sort(cpus)
	q.free = q.free[:rest]
	return &Lease{queue: q, cpus: cpus}
}

// grant serves waiters from the front for as long as they fit.
func (q *Queue) grant() {
	for front := q.waiting.Front(); front != nil; front = q.waiting.Front() {
		w := front.Value.(*waiter)
		if w.cores > len(q.free) {
			return
		}
		q.waiting.Remove(front)
		w.granted <- q.take(w.cores)
	}
}

// CPUs returns the numbers of the leased cores, in ascending order.
func (l *Lease) CPUs() []int { return slices.Clone(l.cpus) }

// Release gives the cores back. Further calls do nothing.
func (l *Lease) Release() {
	q := l.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if l.released {
		return
	}
	l.released = true
	q.free = append(q.free, l.cpus...)
	q.grant()
}
