package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

func lending() Config { return Config{Memory: 100, Workspaces: Share{Borrow: true, Memory: 60}} }

func (w *world) reserve(memory api.Size) *Reservation {
	w.t.Helper()
	r, err := w.Reserve(w.ctx, memory)
	if err != nil {
		w.t.Fatal(err)
	}
	return r
}

func (w *world) refused(err error, code api.ErrorCode, cause string) {
	w.t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, cause) {
		w.t.Errorf("got %v, want %s: %s", err, code, cause)
	}
}

func TestWorkspacesShareOneCoreUntilTheLastEnds(t *testing.T) {
	simulate(t, 2, lending(), func(w *world) {
		a, b := w.reserve(20), w.reserve(40)
		_, err := w.Reserve(w.ctx, 1)
		w.refused(err, api.CodeQuotaExceeded, "workspaces.memory")
		a.Release()
		a.Release()
		s, cpu := w.Snapshot(owner.Everyone), b.CPUs()[0]
		if got := fmt.Sprint(s.Workspaces, a.CPUs()); got != fmt.Sprintf("{1 40B 60B [%d]} [%[1]d]", cpu) || !s.Cores[cpu].Borrowed || s.Cores[1-cpu].Borrowed {
			t.Errorf("got %s, and the cores %+v", got, s.Cores)
		}
		b.Release()
		if !w.hold(w.ctx, Demand{Cores: 2, Memory: 100}, 0) {
			t.Error("runs did not get everything back")
		}
	})
}

func TestTheLastCoreIsNeverLent(t *testing.T) {
	simulate(t, 1, lending(), func(w *world) {
		_, err := w.Reserve(w.ctx, 1)
		w.refused(err, api.CodeQuotaExceeded, "workspaces.cores")
	})
	simulate(t, 1, Config{Memory: 100, Workspaces: Share{Cores: []int{7, 6}, Memory: 60}}, func(w *world) {
		r := w.reserve(60)
		defer r.Release()
		if !slices.Equal(r.CPUs(), []int{6, 7}) || !w.hold(w.ctx, Demand{Memory: 40}, 0) {
			t.Errorf("the workspace has %v, or a run was refused", r.CPUs())
		}
	})
}

func TestAWorkspaceWaitsOnlyForLeasesThatHaveBegun(t *testing.T) {
	simulate(t, 2, lending(), func(w *world) {
		w.flood(Demand{Memory: 50}, 10, time.Second)
		time.Sleep(time.Second / 2)
		ctx, cancel := context.WithTimeout(w.ctx, time.Second/4)
		defer cancel()
		if _, err := w.Reserve(ctx, 50); !errors.Is(err, context.DeadlineExceeded) || w.Snapshot(owner.Everyone).Workspaces.Count != 0 {
			t.Errorf("got %v, and %+v", err, w.Snapshot(owner.Everyone).Workspaces)
		}
		began := time.Now()
		w.reserve(50).Release()
		if waited := time.Since(began); waited != time.Second/4 {
			t.Errorf("it waited %v", waited)
		}
	})
}

func TestWorkThatWorkspacesLeaveTooLittleIsRefusedOrTrimmed(t *testing.T) {
	simulate(t, 2, lending(), func(w *world) {
		defer w.reserve(60).Release()
		_, err := w.Acquire(w.ctx, Demand{Cores: 2})
		w.refused(err, api.CodeQueueFull, "needs 2 cores at once, and workspaces leave 1")
		_, err = w.Acquire(w.ctx, Demand{Memory: 41})
		w.refused(err, api.CodeQueueFull, "needs 41B of memory at once, and workspaces leave 40B")
		_, err = w.Enter(Entry{Cores: 2})
		w.refused(err, api.CodeQueueFull, "2 cores")
		lease, err := w.Acquire(w.ctx, Demand{Cores: 2, MinCores: 1, Memory: 100, Admitted: true})
		if err != nil || len(lease.CPUs()) != 1 || w.Snapshot(owner.Everyone).MemoryLeased != 40 {
			t.Fatalf("got %+v, %v", lease, err)
		}
		lease.Release()
	})
}

func TestAWorkspaceCannotStrandAcceptedWork(t *testing.T) {
	simulate(t, 2, lending(), func(w *world) {
		ticket, _ := w.Enter(Entry{Cores: 2})
		_, err := w.Reserve(w.ctx, 1)
		w.refused(err, api.CodeQueueFull, "accepted work needs 2 cores")
		ticket.Leave()
		w.flood(Demand{Memory: 70}, 2, time.Second)
		time.Sleep(time.Millisecond)
		_, err = w.Reserve(w.ctx, 31)
		w.refused(err, api.CodeQueueFull, "accepted work needs 70B of memory")
		w.reserve(30).Release()
	})
}

// tenancy checks reservations against leases, apart from the queue's own books.
type tenancy struct {
	runs, workspaces [4]atomic.Int64
	memory           atomic.Int64
	fault            atomic.Pointer[string]
}

func (l *tenancy) occupy(own, others *[4]atomic.Int64, cpus []int, memory api.Size, length time.Duration) {
	if l.memory.Add(int64(memory)) > 100 {
		l.fault.Store(new("the budget is passed"))
	}
	defer l.memory.Add(-int64(memory))
	for _, cpu := range cpus {
		own[cpu].Add(1)
		defer own[cpu].Add(-1)
		if others[cpu].Load() > 0 {
			l.fault.Store(new("a workspace shares a core with a run"))
		}
	}
	time.Sleep(length)
}

// withDeadline fails if do waits longer than all the runs of a test take together.
func (l *tenancy) withDeadline(w *world, do func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
	defer cancel()
	err := do(ctx)
	if _, refusal := errors.AsType[*api.Error](err); err != nil && !refusal {
		l.fault.Store(new("something waited for a workspace: " + err.Error()))
	}
	return err == nil
}

func (l *tenancy) judge(w *world, j job) {
	var ticket *Ticket
	if j.steps > 0 {
		var err error
		if ticket, err = w.Enter(Entry{Tenant: j.Tenant, Priority: j.Priority, Steps: j.steps, Cores: j.Cores, Memory: j.Memory}); err != nil {
			return
		}
		defer ticket.Leave()
		j.Admitted = true
	}
	for range max(j.steps, 1) {
		served := l.withDeadline(w, func(ctx context.Context) error {
			if ticket != nil {
				ctx = ticket.Context(ctx)
			}
			lease, err := w.Acquire(ctx, j.Demand)
			if err == nil {
				defer lease.Release()
				if j.MinCores == 0 && len(lease.CPUs()) != j.Cores || lease.memory != j.Memory {
					l.fault.Store(new("a demand is not met whole"))
				}
				l.occupy(&l.runs, &l.workspaces, lease.CPUs(), j.Memory, j.length)
			}
			return err
		})
		if !served && ticket != nil {
			l.fault.Store(new("an accepted submission was refused a lease"))
		}
		time.Sleep(j.gap)
	}
}

func TestWorkspacesNeitherMeetNorHoldUpRuns(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		cores := rapid.IntRange(2, 4).Draw(r, "cores")
		jobs := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) job {
			d := drawDemand(r, cores)
			d.MinCores = rapid.IntRange(0, 1).Draw(r, "least")
			return job{d, owner.Everyone, rapid.IntRange(0, 3).Draw(r, "steps"), millis(r, 0, 2000, "after"), millis(r, 0, 100, "length"), millis(r, 0, 40, "gap"), 0}
		}), 20, 60).Draw(r, "jobs")
		spaces := rapid.SliceOfN(rapid.Custom(func(r *rapid.T) job {
			length := rapid.SampledFrom([]time.Duration{time.Millisecond, time.Second / 5, time.Hour}).Draw(r, "life")
			return job{Demand: Demand{Memory: api.Size(rapid.IntRange(1, 40).Draw(r, "memory"))}, after: millis(r, 0, 2000, "after"), length: length}
		}), 5, 20).Draw(r, "workspaces")
		var l tenancy
		simulate(t, cores, lending(), func(w *world) {
			var all sync.WaitGroup
			for _, j := range jobs {
				all.Go(func() { time.Sleep(j.after); l.judge(w, j) })
			}
			for _, s := range spaces {
				all.Go(func() {
					time.Sleep(s.after)
					l.withDeadline(w, func(ctx context.Context) error {
						held, err := w.Reserve(ctx, s.Memory)
						if err == nil {
							defer held.Release()
							l.occupy(&l.workspaces, &l.runs, held.CPUs(), s.Memory, s.length)
						}
						return err
					})
				})
			}
			all.Wait()
		})
		if fault := l.fault.Load(); fault != nil {
			r.Fatal(*fault)
		}
	})
}

func TestLayoutsKeepRunsOffTheCoresOfWorkspaces(t *testing.T) {
	root, allowed := fstest.MapFS{}, []int{0, 1, 2, 3, 4, 5}
	for _, cpu := range allowed {
		root[fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu)] = &fstest.MapFile{Data: fmt.Appendf(nil, "%d-%d\n", cpu&^1, cpu|1)}
	}
	for _, c := range []struct {
		runs, daemon, workspaces []int
		want                     string
	}{
		{nil, nil, []int{3}, "{[0 4] [2 3]}"},
		{nil, []int{0}, []int{3}, "{[4] [0]}"},
		{[]int{4}, nil, []int{3}, "{[4] [0 1]}"},
		{[]int{2}, nil, []int{3}, "workspaces.cores: CPU 3 is on a physical core"},
		{nil, nil, []int{0, 2, 5}, "workspaces.cores: no physical core is left"},
		{nil, nil, []int{6}, "workspaces.cores: CPU 6 is not among"},
	} {
		if got := fmt.Sprint(PlanLayout(root, allowed, c.runs, c.daemon, c.workspaces)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
