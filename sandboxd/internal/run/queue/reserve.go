package queue

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// Share is what workspaces may take from the queue.
type Share struct {
	// Cores lists CPUs apart from the queue's, on which all workspaces run.
	Cores []int
	// Borrow, without Cores, gives them one of the queue's while any exists. The last is never lent.
	Borrow bool
	// Memory bounds what they take together. It is less than the budget.
	Memory api.Size
	// Overcommit lets their reservations add up to this many times Memory, if it is above 1.
	Overcommit float64
}

// reserved is what workspaces hold, or are about to. It is taken from runs at
// once, and is the workspaces' as soon as the leases that overlap it have ended.
type reserved struct {
	count int
	// limits is the sum of the reservations, and memory the part of that which runs do not get.
	limits, memory api.Size
	// cores is 1 while a core is wanted or borrowed, and borrowed has it once it is.
	cores    int
	borrowed []int
	since    time.Duration
	pending  []*Reservation
}

// Reservation is a workspace's part of the memory budget, and its use of the
// cores that all workspaces share.
type Reservation struct {
	queue          *Queue
	memory, shared api.Size
	cpus           []int
	ready          chan struct{}
	// released is guarded by queue.mu.
	released bool
}

// Reserve takes memory out of the budget for a workspace. It never waits for other
// workspaces, only for runs that have begun, and goes ahead of all that have not.
// It fails with an *api.Error, or with ctx.Err(). The caller must release the result.
func (q *Queue) Reserve(ctx context.Context, memory api.Size) (*Reservation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r := &Reservation{queue: q, memory: max(memory, 0), ready: make(chan struct{})}
	if err := q.claim(r); err != nil {
		return nil, err
	}
	select {
	case <-r.ready:
		return r, nil
	case <-ctx.Done():
		r.Release()
		return nil, ctx.Err()
	}
}

func (q *Queue) claim(r *Reservation) error {
	q.lock()
	defer q.unlock()
	share, held := q.cfg.Workspaces, &q.reserved
	after := q.left()
	// A reload may have lowered the share below what workspaces hold.
	r.shared = max(share.Memory, held.memory)
	more := min(held.limits+r.memory, r.shared) - held.memory
	after.memory -= more
	switch {
	case len(share.Cores) > 0:
	case share.Borrow && len(q.cores) > 1:
		after.cores = len(q.cores) - 1
	default:
		return refuse.Request(api.CodeQuotaExceeded, "workspaces need a physical core apart from those of timed runs, "+
			"and the daemon has none to spare; the operator can name one in workspaces.cores")
	}
	if most := api.Size(float64(share.Memory) * max(share.Overcommit, 1)); r.memory > min(most-held.limits, share.Memory) {
		return refuse.Request(api.CodeQuotaExceeded, "a workspace of %v does not fit: those that run have %v of the %v that they may have together; "+
			"stop some, or raise workspaces.memory or workspaces.memory_overcommit", r.memory, held.limits, most)
	}
	for promise := range q.promised {
		if !q.within(promise, after) {
			return &api.Error{Code: api.CodeQueueFull, RetryAfter: api.Duration(reservedRetry), Message: fmt.Sprintf(
				"accepted work needs %s at once, which a further workspace would not leave it", q.excess(promise, after))}
		}
	}
	if len(share.Cores) > 0 {
		r.cpus = distinct(share.Cores)
	} else {
		held.cores = 1
	}
	held.count++
	held.limits, held.memory = held.limits+r.memory, held.memory+more
	held.pending = append(held.pending, r)
	return nil
}

// completeReservations completes the pending reservations, once runs have freed their core and memory.
func (q *Queue) completeReservations() {
	held := &q.reserved
	if len(held.pending) == 0 {
		return
	}
	if held.cores > len(held.borrowed) {
		if len(q.free) == 0 {
			return
		}
		held.borrowed, held.since = []int{q.free[0]}, q.now
		q.free = slices.Delete(q.free, 0, 1)
	}
	if q.memory > 0 && q.leased > q.memory-held.memory {
		return
	}
	for _, r := range held.pending {
		if r.cpus == nil {
			r.cpus = held.borrowed
		}
		close(r.ready)
	}
	held.pending = nil
}

// CPUs returns the CPUs that the workspace must keep to, in ascending order. They
// do not change, and no lease has their physical cores.
func (r *Reservation) CPUs() []int { return slices.Clone(r.cpus) }

// Shared returns the limit that the kernel must put on all workspaces together.
func (r *Reservation) Shared() api.Size { return r.shared }

// Release gives the memory back, and with the last workspace a borrowed core, so
// the workspace's processes must have ended. Further calls do nothing.
func (r *Reservation) Release() {
	q := r.queue
	q.lock()
	defer q.unlock()
	if r.released {
		return
	}
	r.released = true
	held := &q.reserved
	held.limits -= r.memory
	held.memory = min(held.memory, held.limits)
	held.pending = slices.DeleteFunc(held.pending, func(other *Reservation) bool { return other == r })
	if held.count--; held.count == 0 {
		q.free = append(q.free, held.borrowed...)
		*held = reserved{}
	}
}
