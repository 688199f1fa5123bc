package queue

import (
	"container/list"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

// maxIdleAhead bounds the idle flows of a group whose virtual time is remembered.
const maxIdleAhead = 1024

// tally counts the work of a flow or of a class.
type tally struct {
	// runs counts the plain runs that wait.
	runs int
	// tickets counts submissions, unstarted those that have had no core yet, and
	// launched those that have been told to begin. steps is what they have yet to do.
	tickets, unstarted, launched, steps int
}

func (t *tally) waiting() int { return t.runs + t.unstarted }

func (t *tally) add(d tally) {
	t.runs += d.runs
	t.tickets += d.tickets
	t.unstarted += d.unstarted
	t.launched += d.launched
	t.steps += d.steps
}

// class is all work of one priority.
type class struct {
	tally
	group
	priority api.Priority
	// spare is a retired flow kept for reuse, so that a run on an idle daemon allocates none.
	spare *flow
}

// group is a set of flows that compete by virtual time: those at the top of a
// class, or one caller's tenants.
type group struct {
	flows map[flowKey]*flow
	// active counts the flows that are not in idleAhead.
	active int
	// The backlogged flows: those that have finished a lease, and the others.
	served, fresh ranking[*flow]
	// idleAhead lists idle flows that are ahead of the system's virtual time, oldest
	// first. Without it, a tenant that sends one long run after another would never be charged.
	idleAhead list.List
	// lastRelease is the virtual time of the flow that released last.
	lastRelease float64
	// The flows that can launch a submission: those with none launched, and the others.
	firsts, extras list.List
	eta            etaIndex
}

// flowKey names a tenant's flow. With an owner and no tenant it also names, in the
// class's group, the flow of that caller.
type flowKey struct {
	owner  owner.ID
	tenant string
}

// flow is the work of one priority of a tenant, or of a caller with all its tenants.
type flow struct {
	slot
	tally
	flowKey
	class *class
	// peers is the group that it competes in. parent is its caller's flow, if it has one.
	peers  *group
	parent *flow
	// tenants is set in a caller's flow, which has no waiters or tickets of its own.
	tenants *group
	// weight is the configured one times share, which the latest request that had one has set.
	weight, share float64
	// virtualTime is core-seconds held over weight. Only differences mean anything.
	virtualTime float64
	// lag is how far it was behind the system's virtual time when its backlog last ended.
	lag float64
	// since breaks ties in favour of the flow that has waited longer.
	since   uint64
	served  bool
	waiters ranking[*waiter]
	// leases counts what it holds.
	leases int
	// idle is its place in idleAhead.
	idle *list.Element

	// line has the unstarted tickets in order, and ready those that may be launched.
	line  []*Ticket
	ready ranking[*Ticket]
	// launchList is firsts, extras or nil, and launchPlace its place there.
	launchList  *list.List
	launchPlace *list.Element
	// entered and enteredSteps only grow. startedSteps is the part of steps that
	// belongs to started submissions.
	entered, enteredSteps, startedSteps int
	cost                                stepCost
}

func (f *flow) before(other *flow) bool {
	if f.virtualTime != other.virtualTime {
		return f.virtualTime < other.virtualTime
	}
	return f.since < other.since
}

// path yields a tenant's flow and then its caller's, if it has one.
func (f *flow) path(yield func(*flow) bool) {
	for f != nil && yield(f) {
		f = f.parent
	}
}

func (f *flow) count(d tally) {
	f.class.add(d)
	for f := range f.path {
		f.add(d)
		f.peers.eta.changes++
	}
}

func (f *flow) ranking() *ranking[*flow] {
	if f.served {
		return &f.peers.served
	}
	return &f.peers.fresh
}

func (f *flow) charge(coreSeconds float64) {
	for f := range f.path {
		f.virtualTime += coreSeconds / f.weight
		if f.slot != 0 {
			f.ranking().fix(f)
		}
	}
}

func (f *flow) markServed() {
	for f := range f.path {
		if f.slot != 0 && !f.served {
			f.peers.fresh.drop(f)
			f.peers.served.add(f)
		}
		f.served = true
	}
}

func (g *group) backlogged() bool { return len(g.served)+len(g.fresh) > 0 }

// first follows the lowest virtual time down to a tenant's flow. g must be backlogged.
func (g *group) first() *flow {
	lowest := g.fresh
	if len(g.fresh) == 0 || len(g.served) > 0 && g.served.top().before(g.fresh.top()) {
		lowest = g.served
	}
	if tenants := lowest.top().tenants; tenants != nil {
		return tenants.first()
	}
	return lowest.top()
}

// eachTenant visits the tenants' flows in and below g.
func (g *group) eachTenant(visit func(*flow)) {
	for _, f := range g.flows {
		if f.tenants != nil {
			f.tenants.eachTenant(visit)
		} else {
			visit(f)
		}
	}
}

// systemTime is the virtual time at which a flow joins the backlog: the lowest of
// the served flows. Fresh ones count only if there is no other, or newcomers would
// join at each other's time, which would never rise, and starve everybody else.
// With no waiters, it is the highest virtual time among the holders.
func (q *Queue) systemTime(g *group) float64 {
	switch {
	case len(g.served) > 0:
		return g.served.top().virtualTime
	case len(g.fresh) > 0:
		return g.fresh.top().virtualTime
	}
	highest := g.lastRelease
	for _, l := range q.leases {
		for f := range l.flow.path {
			if f.peers == g {
				highest = max(highest, f.virtualTime)
			}
		}
	}
	return highest
}

// flow returns the tenant's flow. The caller gives it work, or calls retire.
func (q *Queue) flow(c *class, key flowKey, share float64) *flow {
	var parent *flow
	g := &c.group
	if key.owner != owner.Everyone {
		if parent = c.activate(g, flowKey{owner: key.owner}); parent.tenants == nil {
			parent.tenants = &group{flows: map[flowKey]*flow{}}
		}
		g = parent.tenants
	}
	f := c.activate(g, key)
	if share > 0 && share != f.share {
		f.share, g.eta = share, etaIndex{}
	}
	f.parent, f.weight = parent, q.weight(f)
	return f
}

// activate finds or makes a flow in g, and counts it as active.
func (c *class) activate(g *group, key flowKey) *flow {
	f := g.flows[key]
	switch {
	case f == nil:
		if f, c.spare = c.spare, nil; f == nil {
			f = new(flow)
		}
		*f = flow{flowKey: key, class: c, peers: g, weight: 1, share: 1}
		g.flows[key] = f
		g.active++
	case f.idle != nil:
		g.idleAhead.Remove(f.idle)
		f.idle = nil
		g.active++
	}
	return f
}

// catchUp moves a flow without a backlog up to the system's virtual time, less its
// lag, so that it earns nothing for the time in which it asked for nothing.
func (q *Queue) catchUp(f *flow) {
	if f.slot == 0 {
		f.virtualTime = max(f.virtualTime, q.systemTime(f.peers)-f.lag)
	}
}

func (q *Queue) enqueue(w *waiter) {
	for f := range w.flow.path {
		if f.slot == 0 {
			q.catchUp(f)
			f.since = w.arrival
			f.ranking().add(f)
		}
	}
	w.flow.waiters.add(w)
	w.count(1)
	q.promised.add(w.least, 1)
}

func (q *Queue) dequeue(w *waiter) {
	w.flow.waiters.drop(w)
	w.count(-1)
	q.promised.add(w.least, -1)
	if len(w.flow.waiters) > 0 {
		return
	}
	for f := range w.flow.path {
		f.ranking().drop(f)
		if f.lag = 0; f.peers.backlogged() {
			f.lag = max(0, q.systemTime(f.peers)-f.virtualTime)
			return // Its caller still has a backlog.
		}
	}
}

// retire forgets a flow that has no work, once it is not ahead of the system's virtual time.
func (q *Queue) retire(f *flow) {
	if f.leases > 0 || f.tickets > 0 || len(f.waiters) > 0 {
		return
	}
	g := f.peers
	if g.active--; g.active == 0 {
		delete(g.flows, f.flowKey)
		for g.idleAhead.Len() > 0 {
			g.forgetOldest()
		}
		g.lastRelease, g.eta = 0, etaIndex{}
		if f.parent != nil {
			q.retire(f.parent)
		}
		if f.entered == 0 && f.tenants == nil { // Otherwise a ticket may still lead to it.
			f.class.spare = f
		}
		return
	}
	now := q.systemTime(g)
	if f.virtualTime > now {
		f.lag, f.idle = 0, g.idleAhead.PushBack(f)
	} else {
		delete(g.flows, f.flowKey)
	}
	for g.idleAhead.Len() > maxIdleAhead || g.idleAhead.Len() > 0 && g.idleAhead.Front().Value.(*flow).virtualTime <= now {
		g.forgetOldest()
	}
}

func (g *group) forgetOldest() {
	delete(g.flows, g.idleAhead.Remove(g.idleAhead.Front()).(*flow).flowKey)
}
