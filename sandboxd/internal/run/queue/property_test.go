package queue

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

// TestMain fixes the seed, unless the command line gives another.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func millis(r *rapid.T, least, most int, label string) time.Duration {
	return time.Duration(rapid.IntRange(least, most).Draw(r, label)) * time.Millisecond
}

func drawDemand(r *rapid.T, cores int) Demand {
	return Demand{
		Tenant:   rapid.SampledFrom([]string{"", "a", "b", "c"}).Draw(r, "tenant"),
		Priority: rapid.SampledFrom([]api.Priority{api.PriorityLive, api.PriorityBatch}).Draw(r, "priority"),
		Cores:    rapid.IntRange(1, cores).Draw(r, "cores"),
		Memory:   api.Size(rapid.IntRange(0, 100).Draw(r, "memory")),
	}
}

// job is a run, or a submission if it has steps.
type job struct {
	Demand
	owner                       owner.ID
	steps                       int
	after, length, gap, timeout time.Duration
}

// leaseAudit checks leases apart from the queue's own books.
type leaseAudit struct {
	cores  [4]atomic.Bool
	memory atomic.Int64
	fault  atomic.Pointer[string]
}

func (l *leaseAudit) use(ctx context.Context, q *Queue, j job) {
	lease, err := q.Acquire(ctx, j.Demand)
	if err != nil {
		return
	}
	defer lease.Release()
	if l.memory.Add(int64(j.Memory)) > 100 || len(lease.CPUs()) != j.Cores {
		l.fault.Store(new("the budget is passed, or a demand is not met whole"))
	}
	defer l.memory.Add(-int64(j.Memory))
	for _, cpu := range lease.CPUs() {
		if l.cores[cpu].Swap(true) {
			l.fault.Store(new("a core is leased twice"))
		}
		defer l.cores[cpu].Store(false)
	}
	pause(ctx, j.length)
}

func (l *leaseAudit) play(w *world, j job) {
	time.Sleep(j.after)
	ctx, cancel := context.WithTimeout(owner.With(w.ctx, j.owner), j.timeout)
	defer cancel()
	if j.steps == 0 {
		l.use(ctx, w.Queue, j)
		return
	}
	ticket, err := w.Enter(Entry{Owner: j.owner, Tenant: j.Tenant, Priority: j.Priority, Steps: j.steps})
	if err != nil {
		return
	}
	defer ticket.Leave()
	launched := make(chan struct{})
	ticket.Ready(func() { close(launched) })
	if place := ticket.Place(); place.Position < 1 || place.ETA < 0 {
		l.fault.Store(new(fmt.Sprintf("the place is %+v", place)))
	}
	select {
	case <-launched:
	case <-ctx.Done():
		return
	}
	j.Admitted = true
	for range j.steps {
		l.use(ticket.Context(ctx), w.Queue, j)
		ticket.Started()
		ticket.Stepped()
		pause(ctx, j.gap)
	}
}

func TestNothingIsSharedOverdrawnOrLeaked(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		cores := rapid.IntRange(1, 4).Draw(r, "cores")
		cfg := Config{Memory: 100, MaxWaiting: rapid.IntRange(1, 40).Draw(r, "depth"), MaxActive: rapid.IntRange(1, 8).Draw(r, "active")}
		jobs := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) job {
			return job{
				drawDemand(r, cores), rapid.SampledFrom([]owner.ID{owner.Everyone, alice, bob}).Draw(r, "owner"), rapid.IntRange(0, 4).Draw(r, "steps"),
				millis(r, 0, 300, "after"), millis(r, 0, 50, "length"), millis(r, 0, 40, "gap"), millis(r, 0, 3000, "timeout"),
			}
		}), 20, 60).Draw(r, "jobs")
		var l leaseAudit
		simulate(t, cores, cfg, func(w *world) {
			var all sync.WaitGroup
			for _, j := range jobs {
				all.Go(func() { l.play(w, j) })
			}
			all.Wait()
		})
		if fault := l.fault.Load(); fault != nil {
			r.Fatal(*fault)
		}
	})
}

func TestNoDemandStarves(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		cores := rapid.IntRange(1, 4).Draw(r, "cores")
		floods := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) Demand { return drawDemand(r, cores) }), 1, 5).Draw(r, "floods")
		large, after := drawDemand(r, cores), millis(r, 0, 9000, "after")
		large.Cores, large.Memory = cores, 100
		var served bool
		simulate(t, cores, Config{Memory: 100}, func(w *world) {
			for _, d := range floods {
				w.flood(d, cores+1, time.Second)
			}
			time.Sleep(after)
			ctx, cancel := context.WithTimeout(w.ctx, 20*time.Minute)
			defer cancel()
			served = w.hold(ctx, large, 0)
		})
		if !served {
			r.Fatal("a demand for everything was not met")
		}
	})
}

func TestSharesFollowWeights(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		cores := rapid.IntRange(1, 3).Draw(r, "cores")
		weights, lengths, total := map[string]float64{}, map[string]time.Duration{}, 0.0
		for i := range rapid.IntRange(1, 4).Draw(r, "tenants") {
			name := fmt.Sprint(i)
			weights[name], lengths[name] = float64(rapid.IntRange(1, 5).Draw(r, "weight")), millis(r, 400, 2000, "length")
			total += weights[name]
		}
		// A tenant may have its weight from the operator, or a part of a larger one from its requests.
		configured, asked := maps.Clone(weights), map[string]float64{}
		if rapid.Bool().Draw(r, "by share") {
			configured["0"], asked["0"] = 8*weights["0"], 1.0/8
		}
		const span = 100 * time.Second
		shares := map[string]float64{}
		simulate(t, cores, Config{Weights: configured}, func(w *world) {
			held := map[string]*atomic.Int64{}
			for name, length := range lengths {
				held[name] = w.flood(Demand{Tenant: name, Share: asked[name]}, 2*cores+1, length)
			}
			time.Sleep(span)
			for name := range held {
				shares[name] = float64(held[name].Load()) / float64(span) / float64(cores)
			}
		})
		for name, got := range shares {
			if want := weights[name] / total; math.Abs(got-want) > 0.06 {
				r.Fatalf("tenant %s got %.3f, want %.3f", name, got, want)
			}
		}
	})
}
