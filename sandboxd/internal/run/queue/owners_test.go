package queue

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

const alice, bob owner.ID = "1000", "1001"

// floodAs is flood for an owner, with the tenant of each run chosen anew.
func (w *world) floodAs(who owner.ID, tenant func() string, clients int) *atomic.Int64 {
	held := new(atomic.Int64)
	for range clients {
		w.busy.Go(func() {
			for w.hold(owner.With(w.ctx, who), Demand{Tenant: tenant()}, time.Second) {
				held.Add(1)
			}
		})
	}
	return held
}

func named(tenant string) func() string { return func() string { return tenant } }

func TestInventedOrHeavyTenantsDoNotEnlargeACallersShare(t *testing.T) {
	var invented atomic.Int64
	for name, tenant := range map[string]func() string{
		"invented": func() string { return fmt.Sprint(invented.Add(1)) },
		"heavy":    named("finals"),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, 2, Config{Weights: map[string]float64{"finals": 100}}, func(w *world) {
				greedy, plain := w.floodAs(alice, tenant, 50), w.floodAs(bob, named(""), 3)
				time.Sleep(10 * time.Minute)
				wantShare(t, greedy, plain, 0.5)
			})
		})
	}
}

func TestACallersTenantsDivideItsShareByWeight(t *testing.T) {
	simulate(t, 2, Config{Weights: map[string]float64{"finals": 3}}, func(w *world) {
		finals, practice := w.floodAs(alice, named("finals"), 3), w.floodAs(alice, named("practice"), 30)
		other := w.floodAs(bob, named("practice"), 3)
		time.Sleep(10 * time.Minute)
		wantShare(t, finals, practice, 0.75)
		wantShare(t, practice, other, 0.2)
	})
}

func TestACallerHasOneTenantsPlacesHoweverManyItNames(t *testing.T) {
	simulate(t, 1, Config{MaxTenantWaiting: 9, MaxActive: 8}, func(w *world) {
		var launched atomic.Int64
		var last *Ticket
		for i := range 10 {
			ticket, err := w.Enter(Entry{Owner: alice, Tenant: fmt.Sprint(i)})
			if err != nil {
				w.t.Fatal(err)
			}
			defer ticket.Leave()
			ticket.Ready(func() { launched.Add(1) })
			last = ticket
		}
		if _, err := w.Enter(Entry{Owner: alice, Tenant: "one more"}); !isFull(err) {
			w.t.Errorf("past the bound, got %v", err)
		}
		if place := last.Place(); place.Position != 10 {
			w.t.Errorf("the last of ten is at %+v", place)
		}
		ticket, err := w.Enter(Entry{Owner: bob, Tenant: "0"})
		if err != nil {
			w.t.Fatal(err)
		}
		defer ticket.Leave()
		ticket.Ready(func() { launched.Add(100) })
		if synctest.Wait(); launched.Load() != 100+activePerCore {
			w.t.Errorf("got %d, want %d of the first caller's launched and 100 for the second's", launched.Load(), activePerCore)
		}
	})
}

func TestASnapshotNamesOnlyTheViewersTenants(t *testing.T) {
	simulate(t, 1, Config{}, func(w *world) {
		w.floodAs(alice, named("a"), 1)
		synctest.Wait()
		w.floodAs(bob, named("b"), 1)
		synctest.Wait()
		for viewer, want := range map[owner.ID]string{alice: "a [{a 1 0 1 1}]", bob: " [{b 1 1 0 0}]", owner.Everyone: "a [{a 1 0 1 1} {b 1 1 0 0}]"} {
			s := w.Snapshot(viewer)
			if got := fmt.Sprintf("%s %v", s.Cores[0].Tenant, s.Tenants); got != want {
				w.t.Errorf("%q sees %q, want %q", viewer, got, want)
			}
		}
	})
}
