package workspace

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestAStoppedWorkspaceHoldsNothingUntilItsNextCommand(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, first := f.make(api.WorkspaceSpec{})
		process, _ := f.start(id, api.Command{})
		f.stop(id)
		if got := process.Wait(f.Context()); got.Message != "cancelled: the workspace was stopped" {
			f.Errorf("got %+v", got)
		}
		fork, err := f.Fork(f.Context(), alice, id, &api.WorkspaceFork{})
		if held := f.queue.Snapshot("").Workspaces; err != nil || fork.State != api.WorkspaceStopped || held.Memory != 0 || len(held.CPUs) != 0 {
			f.Errorf("got %+v, %v, with %+v held", fork, err, held)
		}
		f.settings.Max.Memory = 64 * api.MiB
		f.attach(id).Close()
		if again := f.sandbox(id).spec; !first.spec.Fresh || again.Fresh || again.Disk != id || again.Limits.Memory != 64*api.MiB {
			f.Errorf("it started again with %+v", again)
		}
	})
}

func TestAWorkspaceThatNobodyUsesIsStoppedAndLaterDeleted(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{Limits: api.WorkspaceLimits{StopAfter: api.Duration(time.Minute)}})
		for range 2 {
			session := f.attach(id)
			time.Sleep(10 * time.Minute)
			session.Close()
			if time.Sleep(time.Minute - 1); f.state(id) != api.WorkspaceRunning {
				f.Error("it was stopped early")
			}
			if time.Sleep(time.Nanosecond); f.state(id) != api.WorkspaceStopped {
				f.Error("it was not stopped")
			}
		}
		if time.Sleep(time.Hour); f.exists(id) {
			f.Error("it was not deleted")
		}
	})
}

func TestAFailedTeardownKeepsItsCoreFromTimedRuns(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{})
		f.leaks = true
		_, stop := f.Stop(alice, id)
		f.must(f.Delete(alice, id))
		if held := f.queue.Snapshot("").Workspaces; stop == nil || len(held.CPUs) != 1 || held.Memory == 0 {
			f.Errorf("got %v, with %+v held", stop, held)
		}
	})
}

func TestARebootStartsAWorkspaceAgainButNotForEver(t *testing.T) {
	inFixture(t, func(f *fixture) {
		f.settings.AllowBoot = true
		id, _ := f.make(api.WorkspaceSpec{Boot: true, Image: "i"})
		reboots := 0
		for ; f.state(id) == api.WorkspaceRunning; reboots++ {
			f.sandbox(id).die(unix.SIGHUP)
		}
		f.attach(id).Close()
		if f.sandbox(id).die(unix.SIGINT); reboots != maxReboots+1 || f.state(id) != api.WorkspaceStopped {
			f.Errorf("after %d reboots and a power-off it is %s", reboots, f.state(id))
		}

		f.attach(id).Close()
		start := time.Now()
		if f.stop(id); time.Since(start) != shutdownGrace {
			f.Errorf("a systemd that does not shut down had %v", time.Since(start))
		}
	})
}

func TestACopyDoesNotBootAndCanBeStopped(t *testing.T) {
	inFixture(t, func(f *fixture) {
		f.settings.AllowBoot = true
		id, _ := f.make(api.WorkspaceSpec{Boot: true, Image: "i"})
		f.stop(id)
		session, err := f.Attach(f.Context(), alice, id, ForCopy)
		if f.must(err); f.sandbox(id).spec.Boot {
			f.Error("it has booted")
		}
		go func() {
			defer session.Close()
			f.refused(session.Pack(f.Context(), ".", io.Discard), api.CodeInUse, "was stopped")
		}()
		f.stop(id)
	})
}

func TestANameIsItsOwnersAlone(t *testing.T) {
	inFixture(t, func(f *fixture) {
		id, _ := f.make(api.WorkspaceSpec{Name: "lab"})
		f.refused(f.try(alice, api.WorkspaceSpec{Name: "lab"}), api.CodeInUse, "named")
		f.must(errors.Join(f.try(bob, api.WorkspaceSpec{Name: "lab"}), f.try(alice, api.WorkspaceSpec{Name: id})))
		ctx := f.Context()
		if f.Resolve(ctx, alice, "lab") != id || f.Resolve(ctx, bob, "lab") == id || f.Resolve(ctx, 0, "lab") != "lab" || f.Resolve(ctx, alice, id) != id {
			f.Error("a name led to another's workspace")
		}
		f.must(f.Delete(alice, id))
		f.make(api.WorkspaceSpec{Name: "lab"})
	})
}

func TestErasingATenantTakesOnlyWhatTheCallerMayDelete(t *testing.T) {
	inFixture(t, func(f *fixture) {
		f.must(errors.Join(f.try(alice, api.WorkspaceSpec{Tenant: "t"}), f.try(bob, api.WorkspaceSpec{Tenant: "t"}), f.try(bob, api.WorkspaceSpec{})))
		for _, caller := range []uint32{alice, 0} {
			if erased, err := f.Erase(caller, "t"); erased != 1 || err != nil {
				f.Errorf("uid %d erased %d, %v", caller, erased, err)
			}
		}
	})
}

func TestTheNextDaemonFindsWhatIsWholeAndRemovesTheRest(t *testing.T) {
	inFixture(t, func(f *fixture) {
		limits := api.WorkspaceLimits{Lifetime: api.Duration(1000 * time.Hour), Idle: api.Duration(10 * time.Hour)}
		kept, _ := f.make(api.WorkspaceSpec{Name: "kept", Image: "i", Limits: limits})
		half, _ := f.make(api.WorkspaceSpec{})
		newer, _ := f.make(api.WorkspaceSpec{})
		f.Close()
		f.must(errors.Join(os.Remove(f.path(half, recordName)), os.WriteFile(f.path(newer, recordName), []byte(`{"format":2}`), 0o600)))
		time.Sleep(100 * time.Hour)
		f.open()
		synctest.Wait()
		list := f.List(0)
		if len(list) != 1 || list[0].ID != kept || list[0].Usage.Disk != api.MiB || time.Until(list[0].ExpiresAt) != downtimeGrace || f.pins.Load() != 1 {
			f.Errorf("got %+v", list)
		}
		_, halfLeft := f.disks.Load(half)
		if _, newerLeft := f.disks.Load(newer); halfLeft || !newerLeft || !strings.Contains(f.log.String(), "format 2") {
			f.Errorf("disks left: %v and %v; the log is:\n%s", halfLeft, newerLeft, &f.log)
		}
	})
}
