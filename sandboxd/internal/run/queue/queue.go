// Package queue shares cores and memory between tenants, by weighted fair queuing
// on virtual time.
//
//	q := queue.New(queue.Config{Cores: layout.Runs, Memory: budget, MaxWaiting: 10000})
//	lease, err := q.Acquire(ctx, queue.Demand{Tenant: "team-7", Memory: limit})
//	defer lease.Release()
//	// run on lease.CPUs()
//
// A submission takes many leases, and first waits in a line that costs no goroutine:
//
//	ticket, err := q.Enter(queue.Entry{Tenant: "team-7", Steps: tests + 1})
//	ticket.Ready(func() { defer ticket.Leave(); judge(ticket.Context(ctx)) })
//
// Each tenant is a flow, whose virtual time grows by the core-seconds that it holds
// over its weight. The next lease goes to the live class unless batch is behind its
// share, then to the backlogged flow with the lowest virtual time, then to that
// flow's earliest work. A demand is met whole, and nothing overtakes the one whose
// turn it is, even if that leaves cores idle, so a large one cannot starve.
//
// Work that has an owner is queued on two levels. The caller is one flow of weight 1
// with one tenant's bounds, and its tenants divide what it gets by the same rule.
//
// A workspace lasts too long to hold a lease, and has a Reservation in its place.
package queue

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// The errors for a demand that can never be met. A full queue gives an *api.Error.
var (
	ErrTooLarge = errors.New("more cores are asked for than the daemon has")
	ErrMemory   = errors.New("more memory is asked for than the daemon's budget")
)

const defaultBatchShare = 0.1

// Config configures a Queue.
type Config struct {
	// Cores lists the CPU numbers to lease, one for each physical core.
	Cores []int
	// Memory bounds the sum of the leases' memory. Zero means no bound.
	Memory api.Size
	// MaxWaiting bounds the runs that wait, and apart from them the submissions
	// beyond one for each core. With zero, none waits.
	MaxWaiting int
	// MaxTenantWaiting is the same for one tenant, or one owner. Zero means no bound of its own.
	MaxTenantWaiting int
	// MaxActive bounds the launched submissions of each priority. Zero is automatic.
	MaxActive int
	// Weights has the tenants whose weight is not 1. Each is positive.
	Weights map[string]float64
	// BatchShare is batch's part of the core time while live waits too. It is below
	// 1, and zero means a tenth.
	BatchShare float64
	// Workspaces is what Reserve may take. With the zero value it refuses.
	Workspaces Share
	// OnWait, if set, is told how long each lease was waited for. It must not block.
	OnWait func(api.Priority, time.Duration)
}

// Stats counts cores, and the runs and submissions that have not started.
type Stats struct {
	Total, Busy, Waiting int
}

// Queue is safe for concurrent use.
type Queue struct {
	cores  []int
	memory api.Size
	epoch  time.Time

	mu  sync.Mutex
	cfg Config
	// now is the time since epoch up to which holders have been charged.
	now time.Duration
	// free has the core freed last, the least likely to be asleep, at its end.
	free   []int
	leases []*Lease
	leased api.Size
	// reserved is what workspaces have taken, and promised what they must leave for accepted work.
	reserved reserved
	promised promises
	// arrivals numbers runs and submissions.
	arrivals    uint64
	live, batch class
	// batchDeficit is the core-seconds by which batch is behind its share.
	batchDeficit float64
	history      history
}

// New returns a queue with every core free.
func New(cfg Config) *Queue {
	q := &Queue{cores: distinct(cfg.Cores), memory: cfg.Memory, epoch: time.Now(), promised: promises{}}
	q.free = slices.Clone(q.cores)
	q.live.priority, q.batch.priority = api.PriorityLive, api.PriorityBatch
	q.live.flows, q.batch.flows = map[flowKey]*flow{}, map[flowKey]*flow{}
	q.configure(cfg)
	return q
}

func distinct(cpus []int) []int { return slices.Compact(slices.Sorted(slices.Values(cpus))) }

// Reconfigure changes the bounds, the weights, the batch share and the share of new
// workspaces. Cores, Memory, MaxActive and OnWait stay if they are zero. It refuses
// other cores or another budget, against which the waiting work was not checked.
func (q *Queue) Reconfigure(cfg Config) error {
	if len(cfg.Cores) > 0 && !slices.Equal(distinct(cfg.Cores), q.cores) {
		return fmt.Errorf("queue.cores: a change from %v needs a restart", q.cores)
	}
	if cfg.Memory != 0 && cfg.Memory != q.memory {
		return fmt.Errorf("queue.memory: a change from %v needs a restart", q.memory)
	}
	q.lock()
	defer q.unlock()
	q.configure(cfg)
	return nil
}

func (q *Queue) configure(cfg Config) {
	cfg.Weights = maps.Clone(cfg.Weights)
	cfg.BatchShare = cmp.Or(cfg.BatchShare, defaultBatchShare)
	cfg.MaxActive = cmp.Or(cfg.MaxActive, q.cfg.MaxActive, DefaultMaxActive(len(q.cores)))
	if cfg.OnWait == nil {
		cfg.OnWait = q.cfg.OnWait
	}
	q.cfg = cfg
	for _, c := range q.classes() {
		c.eachTenant(func(f *flow) { f.weight, f.peers.eta = q.weight(f), etaIndex{} })
		c.eta = etaIndex{}
	}
}

// DefaultMaxActive is the automatic value of Config.MaxActive.
func DefaultMaxActive(cores int) int { return max(128, 8*cores) }

// Memory returns the budget, or zero if there is none.
func (q *Queue) Memory() api.Size { return q.memory }

// Stats returns the present counts.
func (q *Queue) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Stats{Total: len(q.cores), Busy: len(q.cores) - len(q.free), Waiting: q.live.waiting() + q.batch.waiting()}
}

func (q *Queue) weight(f *flow) float64 { return cmp.Or(q.cfg.Weights[f.tenant], 1) * f.share }

func (q *Queue) classes() [2]*class { return [2]*class{&q.live, &q.batch} }

func (q *Queue) class(p api.Priority) *class {
	if p == api.PriorityBatch {
		return &q.batch
	}
	return &q.live
}

// lock charges every holder up to the present, so that a lease counts while it is held.
func (q *Queue) lock() {
	q.mu.Lock()
	now := time.Since(q.epoch)
	elapsed := (now - q.now).Seconds()
	q.now = now
	for _, l := range q.leases {
		spent, f := elapsed*float64(len(l.cpus)), l.flow
		f.charge(spent)
		switch {
		case f.class == &q.live && q.batch.backlogged():
			q.batchDeficit += spent * q.cfg.BatchShare
		case f.class == &q.batch && q.live.backlogged():
			q.batchDeficit -= spent * (1 - q.cfg.BatchShare)
		}
	}
}

// unlock first grants the leases and launches the submissions that now fit.
func (q *Queue) unlock() {
	defer q.mu.Unlock()
	if q.live.active == 0 || q.batch.active == 0 && q.batchDeficit > 0 {
		q.batchDeficit = 0
	}
	q.completeReservations()
	for w := q.next(); w != nil && q.fits(q.trim(w.need)); w = q.next() {
		q.grant(w)
	}
	if q.contended() {
		q.preemptIdle()
	}
	q.admit(&q.live)
	q.admit(&q.batch)
}

// next returns the waiter whose turn it is. Batch goes first only once its deficit is
// a whole typical lease, or it would overtake live work the moment it arrives.
func (q *Queue) next() *waiter {
	c := &q.live
	if !c.backlogged() || q.batch.backlogged() && q.batchDeficit >= q.history.leaseCost()*(1-q.cfg.BatchShare) {
		c = &q.batch
	}
	if !c.backlogged() {
		return nil
	}
	return c.first().waiters.top()
}
