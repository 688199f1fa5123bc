package queue

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// firstGuess is the core-seconds that a lease is taken to cost until one has ended.
	firstGuess = 0.25
	// window is about how many observations an average remembers.
	window = 16
	// An etaIndex is rebuilt once it has missed one change for every staleness flows.
	staleness = 16
)

// average is the mean of its first observations, and then follows the recent ones.
type average struct {
	value float64
	count int
}

func (a *average) observe(x float64) {
	a.count = min(a.count+1, window)
	a.value += (x - a.value) / float64(a.count)
}

// stepCost learns from whole submissions, so that it takes in cached builds and skipped tests.
type stepCost struct{ used, steps average }

func (c *stepCost) observe(t *Ticket) {
	c.used.observe(t.used)
	c.steps.observe(float64(t.steps))
}

func (c *stepCost) or(unknown float64) float64 {
	if c.steps.count == 0 {
		return unknown
	}
	return c.used.value / c.steps.value
}

// history has the recent averages from which waiting times are estimated.
type history struct {
	lease average
	// busy is the cores in use while work waits. Memory can keep it below all.
	busy average
	step stepCost
}

func (p *history) leaseCost() float64 { return cmp.Or(p.lease.value, firstGuess) }

func (q *Queue) stepCost(f *flow) float64 { return f.cost.or(q.history.step.or(q.history.leaseCost())) }

// duration is how long the host takes over some core-seconds.
func (q *Queue) duration(work float64) time.Duration {
	seconds := work / cmp.Or(q.history.busy.value, float64(max(len(q.cores), 1)))
	return time.Duration(min(seconds, 1e9) * float64(time.Second))
}

// load is an amount of work in core-seconds, and the unstarted submissions in it.
type load struct{ work, count float64 }

func (l load) plus(o load) load     { return load{l.work + o.work, l.count + o.count} }
func (l load) times(x float64) load { return load{l.work * x, l.count * x} }

// upTo returns as much of l as there is in some work.
func (l load) upTo(work float64) load {
	if l.work <= work {
		return l
	}
	return l.times(work / l.work)
}

func (q *Queue) load(f *flow) load {
	return load{float64(f.steps)*q.stepCost(f) + float64(f.runs)*q.history.leaseCost(), float64(f.unstarted)}
}

// etaIndex is a summary of a group, from which a place is found by binary search.
// It is rebuilt after changes in proportion to its size, so one of a few tenants
// is always exact, and one of thousands costs little for each change.
type etaIndex struct {
	changes int
	// rows is in the order in which the flows would run out of work.
	rows  []row
	total load
	// heads has the sorted arrivals of the first tickets of flows with nothing started.
	heads []uint64
}

type row struct {
	// end is the virtual time that the flow needs to finish.
	end float64
	own load
	// before is the load of earlier rows, and rate that of this and later rows for a unit of virtual time.
	before, rate load
}

func (q *Queue) etaIndex(g *group) *etaIndex {
	x := &g.eta
	if len(x.rows) > 0 && x.changes*staleness < len(x.rows) {
		return x
	}
	*x = etaIndex{rows: x.rows[:0], heads: x.heads[:0]}
	for _, f := range g.flows {
		if own := q.load(f); own.work > 0 {
			x.rows = append(x.rows, row{end: own.work / f.weight, own: own})
		}
		if len(f.line) > 0 && f.unstarted == f.tickets {
			x.heads = append(x.heads, f.line[0].arrival)
		}
	}
	slices.Sort(x.heads)
	slices.SortFunc(x.rows, func(a, b row) int { return cmp.Compare(a.end, b.end) })
	for i := range x.rows {
		x.rows[i].before, x.total = x.total, x.total.plus(x.rows[i].own)
	}
	var rate load
	for i, r := range slices.Backward(x.rows) {
		rate = rate.plus(r.own.times(1 / r.end))
		x.rows[i].rate = rate
	}
	return x
}

// doneBy returns what the group gets through while its virtual time advances by elapsed.
func (x *etaIndex) doneBy(elapsed float64) load {
	i := sort.Search(len(x.rows), func(i int) bool { return x.rows[i].end > elapsed })
	if i == len(x.rows) {
		return x.total
	}
	return x.rows[i].before.plus(x.rows[i].rate.times(elapsed))
}

// meanwhile returns what all other flows get through while f does some work.
func (q *Queue) meanwhile(f *flow, work float64) load {
	var others load
	for f := range f.path {
		part := work + others.work
		all, own := q.etaIndex(f.peers).doneBy(part/f.weight), q.load(f).upTo(part)
		others = others.plus(load{max(0, all.work-own.work), max(0, all.count-own.count)})
	}
	ratio := q.cfg.BatchShare / (1 - q.cfg.BatchShare)
	if f.class == &q.live {
		return others.plus(q.etaIndex(&q.batch.group).total.upTo((work + others.work) * ratio))
	}
	return others.plus(q.etaIndex(&q.live.group).total.upTo((work + others.work + q.history.leaseCost()) / ratio))
}

// Place estimates where the submission stands in the fair order, if nothing more arrives.
func (t *Ticket) Place() api.QueuePlace {
	q, f := t.queue, t.flow
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.started {
		return api.QueuePlace{Position: 1}
	}
	ahead, head := t.index(), f.line[0]
	steps := float64(f.startedSteps)
	if ahead > 0 {
		// Tickets between the head and this one may have left. Assume that they were of average size.
		steps += float64(t.stepsBefore-head.stepsBefore) * float64(ahead) / float64(t.number-head.number)
	}
	work := steps * q.stepCost(f)
	others := q.meanwhile(f, work)
	heads, _ := slices.BinarySearch(q.etaIndex(f.peers).heads, head.arrival)
	work += others.work + float64(heads)*q.history.leaseCost()
	if steps == 0 && len(q.free) == 0 {
		work += q.history.leaseCost() / 2 // Some lease must end first.
	}
	return api.QueuePlace{
		Position: min(1+ahead+heads+int(math.Round(others.count)), q.live.unstarted+q.batch.unstarted),
		ETA:      api.Duration(q.duration(work).Round(time.Millisecond)),
	}
}
