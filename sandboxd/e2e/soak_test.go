package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// inParallel shares count jobs among workers, and stops at the first error.
func inParallel(t *testing.T, workers, count int, job func(i int) error) {
	t.Helper()
	var next atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && !t.Failed(); i = int(next.Add(1)) - 1 {
				if err := job(i); err != nil {
					t.Errorf("job %d: %v", i, err)
				}
			}
		})
	}
	group.Wait()
	if t.Failed() {
		t.FailNow()
	}
}

func runTo(t *testing.T, d *harness.Daemon, run api.Run, want api.Status) error {
	r, err := d.Client.Run(t.Context(), harness.Patient(run))
	if err == nil && r.Status != want {
		err = fmt.Errorf("%q: want %s, got %s", run.Argv, want, harness.Describe(*r))
	}
	return err
}

func wantFootprint(t *testing.T, d *harness.Daemon, trees []string, want harness.Footprint) {
	t.Helper()
	harness.Eventually(t, func() error {
		if got := d.Footprint(t, trees); got != want {
			return fmt.Errorf("the daemon holds %+v, want %+v", got, want)
		}
		return nil
	})
}

type ending struct {
	run  api.Run
	want api.Status
}

// mix returns runs that end in every way. The cheap ones come more often.
func mix(t *testing.T, d *harness.Daemon) []ending {
	writer := d.Probe(t, "write out x mkfifo fifo write /dev/shm/a x ipc 1 %d", unix.IPC_CREAT|0o600)
	writer.Collect, writer.Stdin = []string{"out", "fifo", "missing"}, api.Text("input")
	cheap := []ending{
		{d.Load(t, "", api.Limits{}), api.StatusOK},
		{d.Load(t, "abort", api.Limits{}), api.StatusRuntimeError},
		{d.Load(t, "orphan", api.Limits{}), api.StatusOK},
		{d.Load(t, "print 1 1000", api.Limits{Output: 10}), api.StatusOutputLimit},
		{d.Probe(t, "%s", call(unix.SYS_PTRACE, -1, 0, 0)), api.StatusForbiddenSyscall},
		{api.Run{Argv: []string{"./missing"}}, api.StatusRuntimeError},
	}
	return append(slices.Repeat(cheap, 6),
		ending{writer, api.StatusOK},
		ending{d.Load(t, "print 1 70000", api.Limits{}), api.StatusOK},
		ending{d.Load(t, "spin", api.Limits{CPU: ms(5)}), api.StatusTimeLimit},
		ending{d.Load(t, "forkloop", api.Limits{CPU: ms(10), Processes: 8}), api.StatusTimeLimit},
		ending{d.Load(t, "pause", api.Limits{Wall: ms(5)}), api.StatusWallLimit},
		ending{d.Load(t, "touch 16", api.Limits{Memory: 4 * api.MiB}), api.StatusMemoryLimit})
}

func TestEverythingReturnsToBaselineAfterRunsDisconnectsAndACrash(t *testing.T) {
	d := harness.Start(t, "")
	endings, idle := mix(t, d), d.Load(t, "orphan pause", api.Limits{})
	const workers = 3
	churn := func(count int) {
		inParallel(t, workers, count, func(i int) error {
			return runTo(t, d, endings[i%len(endings)].run, endings[i%len(endings)].want)
		})
	}
	trees := d.CgroupTrees(t)
	baseline := d.Footprint(t, trees)

	if harness.Guest() {
		churn(2 * len(endings)) // Package soak has the long series.
	} else {
		churn(2000)
	}
	wantFootprint(t, d, trees, baseline)

	// The delays spread the disconnects over every stage of a run.
	inParallel(t, workers, 100, func(i int) error {
		ctx, cancel := context.WithTimeout(t.Context(), harness.Margin(time.Duration(i)*100*time.Microsecond))
		defer cancel()
		if r, err := d.Client.Run(ctx, harness.Patient(idle)); !errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("a run that never ends gave %+v, %v", r, err)
		}
		return nil
	})
	wantFootprint(t, d, trees, baseline)

	held, _ := d.Hold(t, idle)
	processes := d.Descendants()
	harness.Must(t, d.Kill())
	if _, err := held.Wait(); !errors.Is(err, client.ErrConnectionLost) {
		t.Errorf("the crash reached the client as %v", err)
	}
	// No process outlives the daemon, even if it is never restarted.
	wantGone(t, processes...)
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil || strings.Contains(string(mounts), d.Dir) {
		t.Errorf("the host has a mount below %s (%v)", d.Dir, err)
	}

	harness.Must(t, d.Restart())
	fresh := d.CgroupTrees(t)
	if !slices.Equal(fresh, trees) {
		harness.Eventually(t, func() error { return removed(trees...) })
	}
	// These runs also show that stored files survived.
	churn(len(endings))
	wantFootprint(t, d, fresh, baseline)
}
