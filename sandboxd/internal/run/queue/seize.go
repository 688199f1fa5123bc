package queue

import "github.com/sandboxd/sandboxd/client/api"

// Seize leases memory at once, ahead of all who wait, or returns nil if the budget
// has too little left. The lease has a core only if one is free and nobody waits.
// It is for work that a holder of a lease may be waiting for.
func (q *Queue) Seize(tenant string, memory api.Size) *Lease {
	q.lock()
	defer q.unlock()
	n := need{memory: memory}
	if !q.fits(n) {
		return nil
	}
	f := q.flow(&q.live, flowKey{tenant: tenant})
	if len(q.free) > 0 && !q.live.backlogged() && !q.batch.backlogged() {
		n.cores, f.lag = 1, 0
	}
	q.catchUp(f)
	return q.take(f, nil, n)
}
