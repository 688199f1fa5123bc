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
	// staleness is how many flows an outlook may have for each change that it has missed.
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

// pace is what the queue has learnt from recent service.
type pace struct {
	lease average
	// busy is the cores in use while work waits. Memory can keep it below all.
	busy average
	step stepCost
}

func (p *pace) leaseCost() float64 { return cmp.Or(p.lease.value, firstGuess) }

func (q *Queue) stepCost(f *flow) float64 { return f.cost.or(q.pace.step.or(q.pace.leaseCost())) }

// duration is how long the host takes over some core-seconds.
func (q *Queue) duration(work float64) time.Duration {
	seconds := work / cmp.Or(q.pace.busy.value, float64(max(len(q.cores), 1)))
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
	return load{float64(f.steps)*q.stepCost(f) + float64(f.runs)*q.pace.leaseCost(), float64(f.unstarted)}
}

// outlook is a summary of a class, from which a place is found by binary search.
// It is rebuilt after changes in proportion to its size, so one of a few tenants
// is always exact, and one of thousands costs little for each change.
type outlook struct {
	changes int
	// rows is in the order in which the flows would run out of work.
	rows  []row
	total load
	// heads has the sorted arrivals of the first tickets of flows with nothing started.
	heads []uint64
}

type row struct {
	// end is the service that the flow needs to finish.
	end float64
	own load
	// before is the load of earlier rows, and rate that of this and later rows for a unit of service.
	before, rate load
}

func (q *Queue) outlook(c *class) *outlook {
	o := &c.outlook
	if len(o.rows) > 0 && o.changes*staleness < len(o.rows) {
		return o
	}
	*o = outlook{rows: o.rows[:0], heads: o.heads[:0]}
	for _, f := range c.flows {
		if own := q.load(f); own.work > 0 {
			o.rows = append(o.rows, row{end: own.work / f.weight, own: own})
		}
		if f.unstarted > 0 && f.unstarted == f.tickets {
			o.heads = append(o.heads, f.line[0].arrival)
		}
	}
	slices.Sort(o.heads)
	slices.SortFunc(o.rows, func(a, b row) int { return cmp.Compare(a.end, b.end) })
	for i := range o.rows {
		o.rows[i].before, o.total = o.total, o.total.plus(o.rows[i].own)
	}
	var rate load
	for i, r := range slices.Backward(o.rows) {
		rate = rate.plus(r.own.times(1 / r.end))
		o.rows[i].rate = rate
	}
	return o
}

// served returns what the class gets through while every flow receives some service.
func (o *outlook) served(service float64) load {
	i := sort.Search(len(o.rows), func(i int) bool { return o.rows[i].end > service })
	if i == len(o.rows) {
		return o.total
	}
	return o.rows[i].before.plus(o.rows[i].rate.times(service))
}

// meanwhile returns what all other flows get through while f does some work.
func (q *Queue) meanwhile(f *flow, work float64) load {
	all, own := q.outlook(f.class).served(work/f.weight), q.load(f).upTo(work)
	others := load{max(0, all.work-own.work), max(0, all.count-own.count)}
	ratio := q.cfg.BatchShare / (1 - q.cfg.BatchShare)
	if f.class == &q.live {
		return others.plus(q.outlook(&q.batch).total.upTo((work + others.work) * ratio))
	}
	return others.plus(q.outlook(&q.live).total.upTo((work + others.work + q.pace.leaseCost()) / ratio))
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
		// Those between that have left are taken to have been of average size.
		steps += float64(t.stepsBefore-head.stepsBefore) * float64(ahead) / float64(t.number-head.number)
	}
	work := steps * q.stepCost(f)
	others := q.meanwhile(f, work)
	heads, _ := slices.BinarySearch(q.outlook(f.class).heads, head.arrival)
	work += others.work + float64(heads)*q.pace.leaseCost()
	if steps == 0 && len(q.free) == 0 {
		work += q.pace.leaseCost() / 2 // Some lease must end first.
	}
	return api.QueuePlace{
		Position: min(1+ahead+heads+int(math.Round(others.count)), q.live.unstarted+q.batch.unstarted),
		ETA:      api.Duration(q.duration(work).Round(time.Millisecond)),
	}
}
