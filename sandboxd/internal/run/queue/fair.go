package queue

import (
	"container/list"

	"github.com/sandboxd/sandboxd/client/api"
)

// maxDebtors bounds the idle tenants whose debt is remembered.
const maxDebtors = 1024

// tally counts the work of a flow or of a class.
type tally struct {
	// runs counts the plain runs that wait.
	runs int
	// tickets counts submissions, unstarted those that have had no core yet, and
	// launched those that have passed the gate.
	tickets, unstarted, launched int
}

func (t *tally) waiting() int { return t.runs + t.unstarted }

func (t *tally) add(d tally) {
	t.runs += d.runs
	t.tickets += d.tickets
	t.unstarted += d.unstarted
	t.launched += d.launched
}

// class is all work of one priority.
type class struct {
	tally
	priority api.Priority
	flows    map[string]*flow
	// active counts the flows that are not in debtors.
	active int
	// The flows with a waiter: those that have finished a lease, and the others.
	seasoned, fresh ranking[*flow]
	// debtors lists idle flows that are ahead of their share, oldest first. Without
	// it, a tenant that sends one long run after another would never be charged.
	debtors list.List
	// spare saves a run on an idle daemon an allocation.
	spare *flow
	// latest is the service of the flow that released last.
	latest float64
	// The flows at the gate: those with nothing launched, and the others.
	firsts, extras list.List
	outlook        outlook
}

// flow is one tenant's work of one priority.
type flow struct {
	slot
	tally
	class  *class
	tenant string
	weight float64
	// service is core-seconds held over weight. Only differences mean anything.
	service float64
	// credit is how far it was behind the others when it last stopped waiting.
	credit float64
	// since breaks ties in favour of the flow that has waited longer.
	since    uint64
	seasoned bool
	waiters  ranking[*waiter]
	// leases counts what it holds.
	leases int
	debt   *list.Element

	// line has the unstarted tickets in order, and ready those that may be launched.
	line   []*Ticket
	ready  ranking[*Ticket]
	gate   *list.List
	atGate *list.Element
	// entered and enteredSteps only grow. steps counts what is not done yet, and
	// startedSteps the part of it that belongs to started submissions.
	entered, enteredSteps, steps, startedSteps int
	cost                                       stepCost
}

func (f *flow) before(other *flow) bool {
	if f.service != other.service {
		return f.service < other.service
	}
	return f.since < other.since
}

func (f *flow) count(d tally) {
	f.add(d)
	f.class.add(d)
	f.class.outlook.changes++
}

func (f *flow) ranking() *ranking[*flow] {
	if f.seasoned {
		return &f.class.seasoned
	}
	return &f.class.fresh
}

func (f *flow) charge(coreSeconds float64) {
	f.service += coreSeconds / f.weight
	if f.slot != 0 {
		f.ranking().fix(f)
	}
}

func (f *flow) season() {
	if f.slot != 0 && !f.seasoned {
		f.class.fresh.drop(f)
		f.class.seasoned.add(f)
	}
	f.seasoned = true
}

func (c *class) backlogged() bool { return len(c.seasoned)+len(c.fresh) > 0 }

// first returns the waiting flow that has had the least. There must be one.
func (c *class) first() *flow {
	if len(c.fresh) == 0 || len(c.seasoned) > 0 && c.seasoned.top().before(c.fresh.top()) {
		return c.seasoned.top()
	}
	return c.fresh.top()
}

// level is the service at which a flow joins those that wait. It passes over the
// fresh ones: if newcomers joined at each other's level, it would never rise, and
// a stream of them would starve everybody else. While nobody waits, nobody is
// wronged, so it is that of the holder that is furthest ahead.
func (q *Queue) level(c *class) float64 {
	switch {
	case len(c.seasoned) > 0:
		return c.seasoned.top().service
	case len(c.fresh) > 0:
		return c.fresh.top().service
	}
	level := c.latest
	for _, l := range q.leases {
		if l.flow.class == c {
			level = max(level, l.flow.service)
		}
	}
	return level
}

// flow returns the tenant's flow. The caller gives it work, or calls retire.
func (q *Queue) flow(c *class, tenant string) *flow {
	f := c.flows[tenant]
	switch {
	case f == nil:
		if f, c.spare = c.spare, nil; f == nil {
			f = new(flow)
		}
		*f = flow{class: c, tenant: tenant, weight: q.weight(tenant)}
		c.flows[tenant] = f
		c.active++
	case f.debt != nil:
		c.debtors.Remove(f.debt)
		f.debt = nil
		c.active++
	}
	return f
}

// catchUp denies a flow any credit for the time in which it wanted nothing more.
func (q *Queue) catchUp(f *flow) {
	if f.slot == 0 {
		f.service = max(f.service, q.level(f.class)-f.credit)
	}
}

func (q *Queue) enqueue(w *waiter) {
	f := w.flow
	if f.slot == 0 {
		q.catchUp(f)
		f.since = w.arrival
		f.ranking().add(f)
	}
	f.waiters.add(w)
	w.count(1)
	q.promised.add(w.least, 1)
}

func (q *Queue) dequeue(w *waiter) {
	f := w.flow
	f.waiters.drop(w)
	w.count(-1)
	q.promised.add(w.least, -1)
	if len(f.waiters) == 0 {
		f.ranking().drop(f)
		f.credit = 0
		if f.class.backlogged() {
			f.credit = max(0, q.level(f.class)-f.service)
		}
	}
}

// retire forgets a flow that has no work, as soon as it owes nothing.
func (q *Queue) retire(f *flow) {
	if f.leases > 0 || f.tickets > 0 || len(f.waiters) > 0 {
		return
	}
	c := f.class
	if c.active--; c.active == 0 {
		delete(c.flows, f.tenant)
		for c.debtors.Len() > 0 {
			c.forgiveOldest()
		}
		c.latest, c.outlook = 0, outlook{}
		if f.entered == 0 { // A ticket would still point to it.
			c.spare = f
		}
		return
	}
	level := q.level(c)
	if f.service > level {
		f.credit, f.debt = 0, c.debtors.PushBack(f)
	} else {
		delete(c.flows, f.tenant)
	}
	for c.debtors.Len() > maxDebtors || c.debtors.Len() > 0 && c.debtors.Front().Value.(*flow).service <= level {
		c.forgiveOldest()
	}
}

func (c *class) forgiveOldest() {
	delete(c.flows, c.debtors.Remove(c.debtors.Front()).(*flow).tenant)
}
