package workspace

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

func TestAnotherUsersWorkspaceLooksLikeNone(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{})
		time.Sleep(time.Second)
		f.must(f.try(bob, api.WorkspaceSpec{}))
		_, get := f.Get(bob, id)
		_, attach := f.Attach(f.Context(), bob, id, ForCopy)
		_, stop := f.Stop(bob, id)
		_, fork := f.Fork(f.Context(), bob, id, &api.WorkspaceFork{})
		for _, err := range []error{get, attach, stop, fork, f.Delete(bob, id)} {
			f.refused(err, api.CodeNotFound, "there is no workspace")
		}
		if own, all := f.List(bob), f.List(0); len(own) != 1 || own[0].Owner != bob || len(all) != 2 || all[0].ID != id {
			f.Errorf("bob sees %+v and root %+v", own, all)
		}
		f.must(f.Delete(0, id))
		f.refused(f.Delete(alice, id), api.CodeNotFound, id)
	})
}

func TestBadSpecsAreRefusedByField(t *testing.T) {
	inFixture(t, func(f *fixture) {
		for field, spec := range map[string]api.WorkspaceSpec{
			"limits.memory_bytes": {Limits: api.WorkspaceLimits{Memory: api.TiB}},
			`env["A=B"]`:          {Env: map[string]string{"A=B": ""}},
			"tenant":              {Tenant: "a\nb"},
			"name":                {Name: "../a"},
			"labels":              {Labels: api.NewLabelSet(map[string]string{"": "a"})},
			"boot":                {Boot: true},
			"network":             {Network: "all"},
		} {
			f.refused(f.try(alice, spec), api.CodeInvalidRequest, field+": ")
		}
		f.refused(f.try(0, api.WorkspaceSpec{Boot: true, Image: "i"}), api.CodeForbidden, "allow_boot")
		f.settings.AllowRoot = false
		f.refused(f.try(0, api.WorkspaceSpec{Root: true}), api.CodeForbidden, "allow_root")
		f.settings.MaxCount = 0
		f.refused(f.try(0, api.WorkspaceSpec{Image: "i"}), api.CodeForbidden, "max_count")
	})
}

func TestEachQuotaRefusesAndDeletingFreesIt(t *testing.T) {
	inFixture(t, func(f *fixture) {
		of := func(tenant string, memory api.Size) api.WorkspaceSpec {
			return api.WorkspaceSpec{Tenant: tenant, Limits: api.WorkspaceLimits{Memory: memory * api.GiB}}
		}
		f.settings.MaxCount, f.settings.MaxTenantCount, f.settings.TenantMemory = 3, 2, 4*api.GiB
		id, _ := f.make(of("a", 2))
		f.refused(f.try(alice, of("a", 3)), api.CodeQuotaExceeded, "tenant_memory")
		f.make(of("a", 1))
		f.refused(f.try(bob, of("a", 1)), api.CodeQuotaExceeded, "max_tenant_count")
		_, err := f.Fork(f.Context(), alice, id, &api.WorkspaceFork{})
		f.refused(err, api.CodeQuotaExceeded, "max_tenant_count")
		f.room = 600 * api.MiB
		f.refused(f.try(alice, of("b", 1)), api.CodeDiskFull, "disk_overcommit")
		f.settings.DiskOvercommit = 2
		f.make(of("b", 1))
		f.refused(f.try(alice, of("c", 1)), api.CodeQuotaExceeded, "workspaces.max_count")
		f.must(f.Delete(alice, id))
		f.make(of("a", 3))
	})
}

func TestWithoutATenantEachUserHasAQuota(t *testing.T) {
	inFixture(t, func(f *fixture) {
		f.settings.MaxTenantCount = 1
		f.make(api.WorkspaceSpec{})
		f.refused(f.try(alice, api.WorkspaceSpec{}), api.CodeQuotaExceeded, "uid 1000")
		f.must(f.try(bob, api.WorkspaceSpec{}))
	})
}

func TestQuotasCountWhatIsStillBeingBuilt(t *testing.T) {
	inFixture(t, func(f *fixture) {
		f.settings.MaxTenantCount = 5
		f.building = func(context.Context) error {
			time.Sleep(time.Second)
			return nil
		}
		var made atomic.Int32
		var all sync.WaitGroup
		for range 50 {
			all.Go(func() {
				if f.try(alice, api.WorkspaceSpec{Image: "i"}) == nil {
					made.Add(1)
				}
			})
		}
		if all.Wait(); made.Load() != 5 || f.pins.Load() != 5 {
			f.Errorf("made %d, which pin the image %d times", made.Load(), f.pins.Load())
		}
	})
}

func TestAFailedOrAbandonedCreateLeavesNothing(t *testing.T) {
	inFixture(t, func(f *fixture) {
		broken := errors.New("broken")
		f.building = func(context.Context) error { return broken }
		if err := f.try(alice, api.WorkspaceSpec{Image: "i"}); !errors.Is(err, broken) {
			f.Errorf("got %v", err)
		}
		ctx, leave := context.WithCancel(f.Context())
		f.building = func(context.Context) error {
			leave()
			return nil
		}
		if _, err := f.Create(ctx, alice, &api.WorkspaceSpec{Image: "i"}); err == nil || len(f.List(0)) != 0 {
			f.Errorf("got %v and %+v", err, f.List(0))
		}
		for id := range f.disks.Range {
			f.Errorf("the disk %s is left", id)
		}
		if left, err := os.ReadDir(f.path("")); len(left) > 0 || err != nil || f.Count() != 0 {
			f.Errorf("left: %v, %v", left, err)
		}
	})
}

func TestAForkInheritsWhatItLeavesUnset(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, parent := f.make(api.WorkspaceSpec{Image: "tag", Root: true, Tenant: "t", Seccomp: "compile", Limits: api.WorkspaceLimits{Processes: 70}})
		parent.die(9)
		synctest.Wait()
		if w, err := f.Get(alice, id); err != nil || w.State != api.WorkspaceStopped {
			f.Errorf("got %+v, %v", w, err)
		}
		w, err := f.Fork(f.Context(), 0, id, &api.WorkspaceFork{Network: api.NetworkNone, Limits: api.WorkspaceLimits{Inodes: 5000}})
		f.must(err)
		if w.Parent != id || w.Owner != 0 || w.Image != "sha256:1" || !w.Root || w.Tenant != "t" || w.Seccomp != "compile" ||
			w.Network != api.NetworkNone || w.Limits.Processes != 70 || w.Limits.Inodes != 5000 || w.State != api.WorkspaceRunning {
			f.Errorf("got %+v", w)
		}
		if child := f.sandbox(w.ID); child.spec.Fresh || child.spec.Loopback || !parent.spec.Loopback || !child.spec.Superuser {
			f.Errorf("built from %+v", child.spec)
		}
		if f.must(f.Delete(alice, id)); f.pins.Load() != 1 {
			f.Errorf("the image is pinned %d times", f.pins.Load())
		}
	})
}

func TestAForkThatWaitsForMemoryDoesNotHoldUpDelete(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{Limits: api.WorkspaceLimits{Memory: api.GiB}})
		run, err := f.queue.Acquire(f.Context(), queue.Demand{Priority: api.PriorityLive, Cores: 1, Memory: budget - api.GiB})
		f.must(err)
		defer run.Release()
		forked := make(chan error)
		go func() {
			_, err := f.Fork(f.Context(), alice, id, &api.WorkspaceFork{Limits: api.WorkspaceLimits{Memory: 2 * api.GiB}})
			forked <- err
		}()
		synctest.Wait()
		f.must(f.Delete(alice, id))
		f.refused(<-forked, api.CodeNotFound, "was deleted")
	})
}

func TestCloseEndsWhatExistsAndWhatIsBeingBuilt(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, sandbox := f.make(api.WorkspaceSpec{})
		f.building = func(ctx context.Context) error {
			<-ctx.Done()
			return nil
		}
		late := make(chan error, 1)
		go func() { late <- f.try(alice, api.WorkspaceSpec{}) }()
		synctest.Wait()
		if f.Close(); !sandbox.destroyed.Load() || f.sandboxes.Load() != 0 {
			f.Errorf("%d sandboxes are left", f.sandboxes.Load())
		}
		for _, err := range []error{<-late, f.try(alice, api.WorkspaceSpec{}), f.Delete(alice, id)} {
			f.refused(err, api.CodeUnavailable, "shutting down")
		}
	})
}

func TestTheReaperKeepsToIdleTimeAndLifetime(t *testing.T) {
	inFixture(t, func(f *fixture) {
		spec := api.WorkspaceSpec{Tenant: `a" owner=0`, Limits: api.WorkspaceLimits{Idle: api.Duration(time.Minute), Lifetime: api.Duration(time.Hour)}}
		idle, _ := f.make(spec)
		used, _ := f.make(spec)
		busy, _ := f.make(spec)
		brief, endless := f.attach(used), f.attach(busy)
		defer endless.Close()
		start := time.Now()
		lastsUntil := func(id string, end time.Duration) {
			f.Helper()
			time.Sleep(end - time.Since(start) - time.Nanosecond)
			if w, err := f.Get(alice, id); err != nil || !w.ExpiresAt.Equal(start.Add(end)) {
				f.Fatalf("just before %v: %+v, %v", end, w, err)
			}
			if time.Sleep(time.Nanosecond); f.exists(id) {
				f.Fatalf("it is still there after %v", end)
			}
		}
		lastsUntil(idle, time.Minute)
		time.Sleep(9 * time.Minute)
		brief.Close()
		lastsUntil(used, 11*time.Minute)
		lastsUntil(busy, time.Hour)
		if log := f.log.String(); strings.Count(log, "workspace expired") != 3 || strings.Count(log, "idle for too long") != 2 ||
			!strings.Contains(log, `tenant="a\" owner=0"`) {
			f.Errorf("the log is:\n%s", log)
		}
	})
}
