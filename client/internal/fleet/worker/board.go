package worker

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
)

// A job's arrival can be heard of before its consumer has it. So a lane that is empty just
// after an arrival is tried again, after pauses that grow from the first up to the last.
const firstRetry, lastRetry = time.Millisecond, 25 * time.Millisecond

// board holds the lanes in which a worker believes that jobs wait, and chooses among them:
// live before batch, then the tenant with the fewest jobs here, then tenants in turn.
// Every worker does so alone, and together they serve the tenants alike.
type board struct {
	mu sync.Mutex
	// entries are by subject, and the other two by tenant.
	entries map[string]*entry
	running map[string]int
	turns   map[string]uint64
	clock   uint64
}

type entry struct {
	lane   broker.Lane
	filter string
	// turn orders the lanes of one tenant.
	turn               uint64
	arrival, notBefore time.Time
	// retry is the pause after the next miss, or 0 if that is the last.
	retry time.Duration
}

func newBoard() *board {
	return &board{entries: map[string]*entry{}, running: map[string]int{}, turns: map[string]uint64{}}
}

func (b *board) tick() uint64 {
	b.clock++
	return b.clock
}

// add puts a new tenant at the end of the line, so that new names cannot starve old ones.
func (b *board) add(subject string, lane broker.Lane) *entry {
	if b.entries[subject] == nil {
		b.entries[subject] = &entry{lane: lane, filter: lane.Filter(), turn: b.tick()}
	}
	if b.turns[lane.Tenant] == 0 {
		b.turns[lane.Tenant] = b.tick()
	}
	return b.entries[subject]
}

func (b *board) arrived(lane broker.Lane, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.add(lane.Subject(), lane)
	e.arrival, e.notBefore, e.retry = now, time.Time{}, firstRetry
}

// replace takes a listing of the queue that was begun at the given time.
func (b *board) replace(lanes []broker.Lane, began time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	listed, tenants := map[string]bool{}, map[string]bool{}
	for _, lane := range lanes {
		subject := lane.Subject()
		b.add(subject, lane)
		listed[subject] = true
	}
	maps.DeleteFunc(b.entries, func(subject string, e *entry) bool { return !listed[subject] && e.arrival.Before(began) })
	for _, e := range b.entries {
		tenants[e.lane.Tenant] = true
	}
	maps.DeleteFunc(b.turns, func(tenant string, _ uint64) bool { return !tenants[tenant] })
}

// next returns the lane to pull from, or else how long it is until there may be one.
func (b *board) next(now time.Time) (lane broker.Lane, wait time.Duration, found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var best *entry
	wait = time.Hour
	for _, e := range b.entries {
		if left := e.notBefore.Sub(now); left > 0 {
			wait = min(wait, left)
		} else if best == nil || b.compare(e, best) < 0 {
			best = e
		}
	}
	if best == nil {
		return lane, wait, false
	}
	return best.lane, 0, true
}

func (b *board) compare(x, y *entry) int {
	rank := func(e *entry) int {
		if e.lane.Priority == api.PriorityLive {
			return 0
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(rank(x), rank(y)),
		cmp.Compare(b.running[x.lane.Tenant], b.running[y.lane.Tenant]),
		cmp.Compare(b.turns[x.lane.Tenant], b.turns[y.lane.Tenant]),
		cmp.Compare(x.turn, y.turn))
}

// took records that a pull from lane gave a job of the lane got. If those differ, the two have
// swapped places: the entry of the other, if it has one, stands for the job that is left.
func (b *board) took(lane, got broker.Lane) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running[got.Tenant]++
	if got.Tenant != lane.Tenant && b.entries[got.Subject()] == nil {
		return
	}
	b.turns[lane.Tenant] = b.tick()
	if e := b.entries[lane.Subject()]; e != nil && lane.Backlog {
		e.turn = b.tick()
	} else {
		delete(b.entries, lane.Subject())
	}
}

func (b *board) ended(tenant string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running[tenant]--; b.running[tenant] == 0 {
		delete(b.running, tenant)
	}
}

// missed records that the consumer of lane had nothing.
func (b *board) missed(lane broker.Lane, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	filter := lane.Filter()
	for subject, e := range b.entries {
		switch {
		case e.filter != filter:
		case e.retry == 0 || e.retry > lastRetry || now.Sub(e.arrival) > time.Second:
			delete(b.entries, subject)
		default:
			e.notBefore, e.retry = now.Add(e.retry), 5*e.retry
		}
	}
}
