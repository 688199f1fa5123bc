package queue

import (
	"cmp"
	"container/list"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
)

// activePerCore bounds one flow's launched submissions. It is above one so that a
// core has work while a submission waits for a build that another has begun.
const activePerCore = 2

// Entry describes a submission that wants a place in the line.
type Entry struct {
	Tenant   string
	Priority api.Priority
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

// Enter reserves a place, or fails with a *FullError. The caller must call Leave.
func (q *Queue) Enter(e Entry) (*Ticket, error) {
	q.lock()
	defer q.unlock()
	promise := need{cores: min(e.Cores, len(q.cores)), memory: min(e.Memory, q.memory)}
	if err := q.checkLeft(promise); err != nil && !e.Admitted {
		return nil, err
	}
	f := q.flow(q.class(e.Priority), e.Tenant)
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
	f.steps += steps
	f.line = append(f.line, t)
	f.count(tally{tickets: 1, unstarted: 1})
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
	q.placeAtGate(t.flow)
}

// placeAtGate puts a flow in the list that suits it, keeping its place if it is there.
func (q *Queue) placeAtGate(f *flow) {
	var gate *list.List
	switch {
	case len(f.ready) == 0 || f.launched >= activePerCore*len(q.cores):
	case f.launched == 0:
		gate = &f.class.firsts
	default:
		gate = &f.class.extras
	}
	f.moveTo(gate)
}

func (f *flow) moveTo(gate *list.List) {
	if gate == f.gate {
		return
	}
	if f.gate != nil {
		f.gate.Remove(f.atGate)
	}
	if f.gate, f.atGate = gate, nil; gate != nil {
		f.atGate = gate.PushBack(f)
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
		t := f.ready.top()
		f.ready.drop(t)
		f.count(tally{launched: 1})
		f.moveTo(nil)
		q.placeAtGate(f)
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
	// Most leave near the front, so it is the front that moves up.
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
	t.flow.steps -= n
	if t.started {
		t.flow.startedSteps -= n
	}
	t.flow.class.outlook.changes++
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
		f.cost.observe(t)
		q.pace.step.observe(t)
	}
	f.count(tally{tickets: -1})
	q.placeAtGate(f)
	q.retire(f)
}
