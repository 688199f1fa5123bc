package queue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// world drives a queue on synctest's clock.
type world struct {
	*Queue
	t    *testing.T
	ctx  context.Context
	busy sync.WaitGroup
}

// simulate runs play, cancels what is left, and requires an empty queue.
func simulate(t *testing.T, cores int, cfg Config, play func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		for cpu := range cores {
			cfg.Cores = append(cfg.Cores, cpu)
		}
		if cfg.MaxWaiting == 0 {
			cfg.MaxWaiting = 1 << 20
		}
		ctx, cancel := context.WithCancel(t.Context())
		w := &world{Queue: New(cfg), t: t, ctx: ctx}
		play(w)
		cancel()
		w.busy.Wait()
		if err := w.leak(); err != nil {
			t.Error(err)
		}
	})
}

func (q *Queue) leak() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range q.classes() {
		if c.tally != (tally{}) || len(c.flows)+c.active+c.firsts.Len()+c.extras.Len()+c.idleAhead.Len() != 0 || c.backlogged() {
			return fmt.Errorf("an idle queue still has %+v", c)
		}
	}
	if q.reserved.count != 0 || q.reserved.memory != 0 || len(q.promised) != 0 {
		return fmt.Errorf("an idle queue has reserved %+v and promised %v", q.reserved, q.promised)
	}
	if len(q.free) != len(q.cores) || q.leased != 0 || len(q.leases) != 0 {
		return fmt.Errorf("an idle queue has the cores %v free and %v leased", q.free, q.leased)
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (w *world) hold(ctx context.Context, d Demand, length time.Duration) bool {
	lease, err := w.Acquire(ctx, d)
	if err == nil {
		pause(ctx, length)
		lease.Release()
	}
	return err == nil
}

// flood keeps some runs outstanding, and counts the time that they have held.
func (w *world) flood(d Demand, clients int, length time.Duration) *atomic.Int64 {
	held := new(atomic.Int64)
	for range clients {
		w.busy.Go(func() {
			for w.hold(w.ctx, d, length) {
				held.Add(int64(length))
			}
		})
	}
	return held
}

type submission struct {
	*Ticket
	started time.Time
	done    chan struct{}
}

// submit judges tests one after another, with a moment between them.
func (w *world) submit(tenant string, tests int, length time.Duration) *submission {
	ticket, err := w.Enter(Entry{Tenant: tenant, Steps: tests})
	if err != nil {
		w.t.Fatal(err)
	}
	s := &submission{Ticket: ticket, done: make(chan struct{})}
	w.busy.Add(1)
	ticket.Ready(func() {
		defer w.busy.Done()
		defer close(s.done)
		defer ticket.Leave()
		for i := range tests {
			lease, err := w.Acquire(ticket.Context(w.ctx), Demand{Tenant: tenant, Admitted: true})
			if err != nil {
				return
			}
			if i == 0 {
				s.started = time.Now()
				ticket.Started()
			}
			pause(w.ctx, length)
			lease.Release()
			ticket.Stepped()
			time.Sleep(time.Microsecond)
		}
	})
	return s
}

func wantShare(t *testing.T, part, other *atomic.Int64, want float64) {
	t.Helper()
	if got := float64(part.Load()) / float64(part.Load()+other.Load()); math.Abs(got-want) > 0.03 {
		t.Errorf("the share is %.3f, want %.3f", got, want)
	}
}

func TestAThousandWaitingDelayAnotherTenantByOneTest(t *testing.T) {
	simulate(t, 2, Config{}, func(w *world) {
		for range 1000 {
			w.submit("flood", 10, time.Second)
		}
		time.Sleep(100500 * time.Millisecond)
		began := time.Now()
		s := w.submit("single", 20, time.Second)
		<-s.done
		if waited := time.Since(began) - 20*time.Second; waited > time.Second {
			w.t.Errorf("20 tests waited %v in all", waited)
		}
	})
}

func TestShortTestsKeepTheirTurnAgainstLongOnes(t *testing.T) {
	simulate(t, 1, Config{}, func(w *world) {
		w.flood(Demand{Tenant: "slow"}, 5, 10*time.Second)
		time.Sleep(time.Second)
		began := time.Now()
		<-w.submit("quick", 50, 10*time.Millisecond).done
		if took := time.Since(began); took > 10*time.Second {
			w.t.Errorf("took %v", took)
		}
	})
}

func TestOneLongRunAfterAnotherIsCharged(t *testing.T) {
	simulate(t, 1, Config{}, func(w *world) {
		short := w.flood(Demand{Tenant: "short"}, 3, 100*time.Millisecond)
		long := w.flood(Demand{Tenant: "long"}, 1, 5*time.Second)
		time.Sleep(300 * time.Second)
		wantShare(w.t, long, short, 0.5)
	})
}

func TestThePastGivesNeitherCreditNorDebt(t *testing.T) {
	simulate(t, 4, Config{}, func(w *world) {
		heavy, light := w.flood(Demand{Tenant: "heavy"}, 8, time.Second), w.flood(Demand{Tenant: "light"}, 1, time.Second)
		time.Sleep(500 * time.Second)
		more := w.flood(Demand{Tenant: "light"}, 8, time.Second)
		heavy.Store(0)
		light.Store(0)
		time.Sleep(50 * time.Second)
		more.Add(light.Load())
		wantShare(w.t, more, heavy, 0.5)
	})
}

func TestNewTenantsDoNotStarveAnOldOne(t *testing.T) {
	simulate(t, 1, Config{}, func(w *world) {
		old := w.flood(Demand{Tenant: "old"}, 2, time.Second)
		for client := range 4 {
			w.busy.Go(func() {
				for i := 0; w.hold(w.ctx, Demand{Tenant: fmt.Sprint(client, "-", i)}, time.Second); i++ {
				}
			})
		}
		time.Sleep(200 * time.Second)
		if got := time.Duration(old.Load()); got < 30*time.Second {
			w.t.Errorf("one tenant of five got %v of 200s", got)
		}
	})
}

func TestBatchGetsItsShareAndNoMore(t *testing.T) {
	simulate(t, 2, Config{BatchShare: 0.2}, func(w *world) {
		live := w.flood(Demand{}, 6, time.Second)
		batch := w.flood(Demand{Priority: api.PriorityBatch}, 6, 3*time.Second)
		time.Sleep(300 * time.Second)
		wantShare(w.t, batch, live, 0.2)
	})
}

func TestLiveOvertakesBatch(t *testing.T) {
	simulate(t, 1, Config{}, func(w *world) {
		w.flood(Demand{Priority: api.PriorityBatch}, 20, time.Second)
		time.Sleep(10500 * time.Millisecond)
		began := time.Now()
		<-w.submit("", 5, time.Second).done
		if took := time.Since(began); took > 6*time.Second {
			w.t.Errorf("took %v", took)
		}
	})
}

func TestPlacesFollowTheFairOrderAndEstimatesLearn(t *testing.T) {
	simulate(t, 2, Config{}, func(w *world) {
		<-w.submit("a", 4, time.Second).done
		var all []*submission
		for i := range 90 {
			all = append(all, w.submit([]string{"a", "a", "b"}[i%3], 4, time.Second))
			// Otherwise the Go scheduler decides which of the first few asks for a core first.
			synctest.Wait()
		}
		single := w.submit("c", 4, time.Second)
		if place := single.Place(); place.Position > 3 {
			w.t.Errorf("a new tenant is at %+v", place)
		}
		began, places := time.Now(), make([]api.QueuePlace, len(all))
		for i, s := range all {
			places[i] = s.Place()
		}
		for i, s := range all {
			<-s.done
			if waited := s.started.Sub(began); (waited - time.Duration(places[i].ETA)).Abs() > 6*time.Second {
				w.t.Errorf("number %d was told %+v and waited %v", i, places[i], waited)
			}
			if i >= 3 && s.started.Before(all[i-3].started) && i > 12 {
				w.t.Errorf("number %d overtook its own tenant's %d", i, i-3)
			}
		}
	})
}

func TestAFullTenantIsToldWhenToRetryAndOthersGetIn(t *testing.T) {
	simulate(t, 1, Config{MaxWaiting: 150, MaxTenantWaiting: 100}, func(w *world) {
		<-w.submit("a", 1, 2*time.Second).done
		for range 101 {
			w.submit("a", 1, 2*time.Second)
		}
		_, err := w.Enter(Entry{Tenant: "a", Priority: api.PriorityBatch})
		if full, ok := errors.AsType[*api.Error](err); !ok || full.RetryAfter.Std() != 20*time.Second {
			w.t.Errorf("got %#v", err)
		}
		for range 50 {
			w.submit("b", 1, time.Second)
		}
		if _, err := w.Enter(Entry{Tenant: "c"}); !isFull(err) {
			w.t.Errorf("past the overall bound: %v", err)
		}
	})
}

func BenchmarkUncontended(b *testing.B) {
	q := New(Config{Cores: []int{0, 1}, Memory: api.GiB})
	b.ReportAllocs()
	for b.Loop() {
		lease, err := q.Acquire(b.Context(), Demand{Tenant: "a", Memory: api.MiB})
		if err != nil {
			b.Fatal(err)
		}
		lease.Release()
	}
}

// BenchmarkPlace replaces one of 10,000 submissions, and asks for its place.
func BenchmarkPlace(b *testing.B) {
	for _, tenants := range []int{1, 100, 10000} {
		b.Run(fmt.Sprint(tenants, "tenants"), func(b *testing.B) {
			q, tickets := New(Config{Cores: []int{0}}), make([]*Ticket, 10000)
			enter := func(i int) {
				tickets[i], _ = q.Enter(Entry{Tenant: fmt.Sprint(i % tenants), Steps: 10, Admitted: true}) // It is never refused.
			}
			for i := range tickets {
				enter(i)
			}
			for i := 0; b.Loop(); i = (i + 1) % len(tickets) {
				tickets[i].Leave()
				enter(i)
				tickets[i].Place()
			}
		})
	}
}
