package queue

import (
	"cmp"
	"container/list"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

// activePerCore bounds one flow's launched submissions. It is above one so that a
// core has work while a submission waits for a build that another has begun.
const activePerCore = 2

// Entry describes a submission that wants a place in the line.
type Entry struct {
	// Owner must also be that of the context under which it is judged.
	Owner    owner.ID
	Tenant   string
	Priority api.Priority
	// Share is as in api.Run.
	Share float64
	// Steps counts its tests and its build.
	Steps int
	// Cores and Memory are what one test needs. Workspaces must leave it that much.
	Cores  int
	Memory api.Size
	// Admitted marks one that was accepted before a restart. It is never refused.
	Admitted bool
}

// Ticket is a submission's place. Its methods are safe in any order, also after Leave.
type Ticket struct {
	queue   *Queue
	flow    *flow
	arrival uint64
	promise need
	// number and stepsBefore count what had entered its flow before it.
	number, stepsBefore, steps int

	// The queue's lock guards the rest.
	slot
	launch                           func()
	readied, launched, started, left bool
	// remaining counts steps not done, expected leases not asked for, and asking
	// those that it waits for.
	remaining, expected, asking int
	turns                       []turn
	// used is the core-seconds of its finished leases.
	used float64
}

func (t *Ticket) before(other *Ticket) bool { return t.arrival < other.arrival }

// Enter reserves a place, or fails with an *api.Error. The caller must call Leave.
func (q *Queue) Enter(e Entry) (*Ticket, error) {
	q.lock()
	defer q.unlock()
	promise := need{cores: min(e.Cores, len(q.cores)), memory: min(e.Memory, q.memory)}
	if err := q.checkLeft(promise); err != nil && !e.Admitted {
		return nil, err
	}
	f := q.flow(q.class(e.Priority), flowKey{e.Owner, e.Tenant}, e.Share)
	if !e.Admitted {
		if err := q.checkRoom(f, "submissions", func(t *tally) int { return t.tickets }, len(q.cores)); err != nil {
			q.retire(f)
			return nil, err
		}
	}
	q.arrivals++
	steps := max(e.Steps, 1)
	t := &Ticket{
		queue: q, flow: f, arrival: q.arrivals, number: f.entered, stepsBefore: f.enteredSteps,
		steps: steps, remaining: steps, expected: steps, promise: q.trim(promise),
	}
	q.promised.add(t.promise, 1)
	f.entered++
	f.enteredSteps += steps
	f.line = append(f.line, t)
	f.count(tally{tickets: 1, unstarted: 1, steps: steps})
	return t, nil
}

// Ready has launch called once, when the submission should begin. It runs on a
// goroutine of its own, so it may take any lock, and it may still come just after Leave.
func (t *Ticket) Ready(launch func()) {
	q := t.queue
	q.lock()
	defer q.unlock()
	if t.left || t.readied {
		return
	}
	t.readied, t.launch = true, launch
	t.flow.ready.add(t)
	q.relist(t.flow)
}

// relist puts a flow and its caller in the launch lists that suit them. One that is
// there already keeps its place.
func (q *Queue) relist(f *flow) {
	for f := range f.path {
		ready := len(f.ready) > 0 || f.tenants != nil && f.tenants.firsts.Len()+f.tenants.extras.Len() > 0
		switch {
		case !ready || f.launched >= activePerCore*len(q.cores):
			f.moveTo(nil)
		case f.launched == 0:
			f.moveTo(&f.peers.firsts)
		default:
			f.moveTo(&f.peers.extras)
		}
	}
}

func (f *flow) moveTo(to *list.List) {
	if to == f.launchList {
		return
	}
	if f.launchList != nil {
		f.launchList.Remove(f.launchPlace)
	}
	if f.launchList, f.launchPlace = to, nil; to != nil {
		f.launchPlace = to.PushBack(f)
	}
}

// admit launches submissions. Half of the places are kept for flows with nothing
// launched, so that a tenant's first submission competes for a core at once,
// however many others have waiting.
func (q *Queue) admit(c *class) {
	for {
		var f *flow
		switch {
		case c.firsts.Len() > 0 && c.launched < q.cfg.MaxActive:
			f = c.firsts.Front().Value.(*flow)
		case c.extras.Len() > 0 && c.launched < (q.cfg.MaxActive+1)/2:
			f = c.extras.Front().Value.(*flow)
		default:
			return
		}
		if f.tenants != nil {
			f = cmp.Or(f.tenants.firsts.Front(), f.tenants.extras.Front()).Value.(*flow)
		}
		t := f.ready.top()
		f.ready.drop(t)
		f.count(tally{launched: 1})
		for f := range f.path {
			f.moveTo(nil) // It rejoins at the back.
		}
		q.relist(f)
		go t.launch()
		t.launched, t.launch = true, nil
	}
}

// Started says that the submission no longer waits for its first core.
func (t *Ticket) Started() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.start()
}

func (t *Ticket) start() {
	if t.started {
		return
	}
	t.started = true
	f := t.flow
	// Most tickets leave near the front, so shifting the front copies the least.
	i := t.index()
	copy(f.line[1:], f.line[:i])
	f.line[0], f.line = nil, f.line[1:]
	f.startedSteps += t.remaining
	f.count(tally{unstarted: -1})
}

// index is the place of an unstarted ticket in its flow's line.
func (t *Ticket) index() int {
	i, _ := slices.BinarySearchFunc(t.flow.line, t.arrival, func(other *Ticket, arrival uint64) int {
		return cmp.Compare(other.arrival, arrival)
	})
	return i
}

// Stepped says that one of the entry's steps is done.
func (t *Ticket) Stepped() {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.step(min(1, t.remaining))
}

func (t *Ticket) step(n int) {
	t.remaining -= n
	if t.started {
		t.flow.startedSteps -= n
	}
	t.flow.count(tally{steps: -n})
}

// Leave gives the place up. Further calls do nothing.
func (t *Ticket) Leave() {
	q, f := t.queue, t.flow
	q.lock()
	defer q.unlock()
	if t.left {
		return
	}
	t.left, t.launch = true, nil
	q.promised.add(t.promise, -1)
	t.expect(0)
	t.start()
	t.step(t.remaining)
	if t.slot != 0 {
		f.ready.drop(t)
	}
	if t.launched {
		f.count(tally{launched: -1})
	}
	if t.used > 0 {
		for f := range f.path {
			f.cost.observe(t)
		}
		q.history.step.observe(t)
	}
	f.count(tally{tickets: -1})
	q.relist(f)
	q.retire(f)
}
