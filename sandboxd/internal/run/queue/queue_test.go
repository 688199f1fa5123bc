package queue

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/sandboxd/sandboxd/client/api"
)

func mustAcquire(t *testing.T, q *Queue, cores int) *Lease {
	t.Helper()
	lease, err := q.Acquire(t.Context(), Demand{Cores: cores})
	if err != nil {
		t.Fatal(err)
	}
	return lease
}

type outcome struct {
	lease *Lease
	err   error
}

// enqueue returns once the demand is waiting or has been answered.
func enqueue(ctx context.Context, q *Queue, cores int) <-chan outcome {
	done := make(chan outcome, 1)
	go func() {
		lease, err := q.Acquire(ctx, Demand{Cores: cores})
		done <- outcome{lease, err}
	}()
	synctest.Wait()
	return done
}

func wantStats(t *testing.T, q *Queue, want Stats) {
	t.Helper()
	if got := q.Stats(); got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestNothingOvertakesADemandForSeveralCores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(Config{Cores: []int{7, 3}, MaxWaiting: 9})
		first := mustAcquire(t, q, 1)
		wide, narrow := enqueue(t.Context(), q, 2), enqueue(t.Context(), q, 1)
		wantStats(t, q, Stats{Total: 2, Busy: 1, Waiting: 2})
		first.Release()
		lease := (<-wide).lease
		if !slices.Equal(lease.CPUs(), []int{3, 7}) {
			t.Errorf("leased %v", lease.CPUs())
		}
		wantStats(t, q, Stats{Total: 2, Busy: 2, Waiting: 1})
		lease.Release()
		(<-narrow).lease.Release()
		wantStats(t, q, Stats{Total: 2})
	})
}

func TestCancellingTheFrontLetsTheNextThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(Config{Cores: []int{0, 1}, MaxWaiting: 9})
		mustAcquire(t, q, 1)
		ctx, cancel := context.WithCancel(t.Context())
		wide, narrow := enqueue(ctx, q, 2), enqueue(t.Context(), q, 1)
		cancel()
		if w, n := <-wide, <-narrow; !errors.Is(w.err, context.Canceled) || n.err != nil {
			t.Errorf("wide: %v, narrow: %v", w.err, n.err)
		}
		wantStats(t, q, Stats{Total: 2, Busy: 2})
	})
}

func TestRefusalsDoNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(Config{Cores: []int{0}, MaxWaiting: 1})
		mustAcquire(t, q, 0)
		enqueue(t.Context(), q, 1)
		if _, err := q.Acquire(t.Context(), Demand{}); !isFull(err) {
			t.Errorf("past MaxWaiting: %v", err)
		}
		if _, err := q.Acquire(t.Context(), Demand{Cores: 2}); !errors.Is(err, ErrTooLarge) {
			t.Errorf("too many cores: %v", err)
		}
	})
}

func TestSecondReleaseFreesNothing(t *testing.T) {
	q := New(Config{Cores: []int{0}})
	old := mustAcquire(t, q, 1)
	old.Release()
	mustAcquire(t, q, 1)
	old.Release()
	wantStats(t, q, Stats{Total: 1, Busy: 1})
}

func TestCoresAreNeitherSharedNorLostUnderCancellation(t *testing.T) {
	q := New(Config{Cores: []int{0, 1, 2}, MaxWaiting: 99})
	var held [3]atomic.Bool
	var wg sync.WaitGroup
	for worker := range 12 {
		wg.Go(func() {
			for round := range 200 {
				ctx, cancel := context.WithCancel(t.Context())
				if round%2 == 0 {
					go cancel()
				}
				lease, err := q.Acquire(ctx, Demand{Cores: 1 + worker%3})
				cancel()
				if err != nil {
					if round%2 != 0 {
						t.Error(err)
					}
					continue
				}
				for _, cpu := range lease.CPUs() {
					if held[cpu].Swap(true) {
						t.Errorf("CPU %d is leased twice", cpu)
					}
				}
				runtime.Gosched()
				for _, cpu := range lease.CPUs() {
					held[cpu].Store(false)
				}
				lease.Release()
			}
		})
	}
	wg.Wait()
	wantStats(t, q, Stats{Total: 3})
}

func TestAdmittedWorkWaitsInAFullQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(Config{Cores: []int{0}})
		go func(first *Lease) {
			synctest.Wait()
			first.Release()
		}(mustAcquire(t, q, 1))
		if _, err := q.Acquire(t.Context(), Demand{}); !isFull(err) {
			t.Errorf("new work got %v", err)
		}
		if _, err := q.Acquire(t.Context(), Demand{Admitted: true}); err != nil {
			t.Errorf("admitted work got %v", err)
		}
	})
}

func isFull(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	return ok && refusal.Code == api.CodeQueueFull && refusal.RetryAfter > 0
}
