//go:build fleet && linux

package fleet_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/worker"
)

// quiet is how long to let pass to show that a worker does nothing. It outlasts the time
// after which an idle worker lists the queue and asks its daemon.
const quiet = 1500 * time.Millisecond

func (r *rig) submitMany(count int, name string, edits ...func(*api.Submission)) (ids []string) {
	r.t.Helper()
	for i := range count {
		ids = append(ids, r.submit(named(fmt.Sprint(name, i), edits...)))
	}
	return ids
}

func (r *rig) waitAll(ids []string) {
	r.t.Helper()
	for _, id := range ids {
		r.wait(id, api.VerdictAccepted)
	}
}

// claimed counts the jobs that workers have pulled and not acknowledged.
func (r *rig) claimed() (count int) {
	for info := range r.stream(workStream).ListConsumers(r.ctx).Info() {
		count += info.NumAckPending
	}
	return count
}

// deliveries counts the jobs that workers have been given, repeats included.
func (r *rig) deliveries() (count uint64) {
	for info := range r.stream(workStream).ListConsumers(r.ctx).Info() {
		count += info.Delivered.Consumer
	}
	return count
}

// logWatch closes seen when a worker logs text.
type logWatch struct {
	text string
	once sync.Once
	seen chan struct{}
}

func (w *logWatch) Write(line []byte) (int, error) {
	if strings.Contains(string(line), w.text) {
		w.once.Do(func() { close(w.seen) })
	}
	return len(line), nil
}

func TestAWorkerPullsOnlyForFreeCores(t *testing.T) {
	r := newRig(t)
	f := holding(3)
	f.foreign.Store(1)
	r.work("a", f)
	ids := r.submitMany(12, "job")
	for _, want := range []int{2, 3} {
		r.until("the cores are taken", func() bool { return len(f.judged()) >= want })
		time.Sleep(quiet) // time to take too many
		if started, pulled := len(f.judged()), r.claimed(); started != want || pulled != want {
			t.Fatalf("started %d and pulled %d with %d cores free", started, pulled, want)
		}
		f.foreign.Store(0)
	}
	close(f.gate)
	r.waitAll(ids)
	if names, _, peak := f.seen(); peak != 3 || len(names) != len(ids) {
		t.Errorf("judged %d, and %d at once", len(names), peak)
	}
}

func TestAWideJobIsNotOvertaken(t *testing.T) {
	r := newRig(t)
	f := holding(2)
	r.work("a", f)
	ids := []string{r.submit(named("first"))}
	receive(r, f.started)
	ids = append(ids, r.submit(named("wide", wide(2), of("w"))), r.submit(named("narrow", of("n"))))
	for _, want := range []string{"wide", "narrow"} {
		time.Sleep(quiet) // time to start one too early
		if len(f.started) > 0 {
			t.Fatalf("%s started before it was its turn, or without its cores", <-f.started)
		}
		f.gate <- struct{}{}
		if got := receive(r, f.started); got != want {
			t.Fatalf("%s started, want %s", got, want)
		}
	}
	close(f.gate)
	r.waitAll(ids)
}

func TestNoCoreIdlesForAWideJobThatRunsElsewhere(t *testing.T) {
	r := newRig(t)
	a, b := holding(2), holding(2)
	r.work("a", a)
	r.submit(named("wide", wide(2)))
	receive(r, a.started)
	b.foreign.Store(1)
	r.work("b", b)
	r.submit(named("narrow", batch))
	receive(r, b.started)
}

func TestAWorkerTakesOnlyWhatItHas(t *testing.T) {
	r := newRig(t)
	c, rust, imaged := quick(1), quick(2), quick(1)
	rust.language, imaged.language = "rust", ""
	imaged.images = []api.Image{{Digest: api.ImageDigest("sha256:" + strings.Repeat("ab", 32)), Tags: []string{"contest:1"}}}
	r.work("c", c)
	r.work("rust", rust)
	r.work("imaged", imaged)
	stranded := map[string]api.Submission{
		`c lacks the language "rust"`: named("checked", func(s *api.Submission) { s.Problem.Checker.Language = "rust" }),
		`lacks the image "contest:2"`: named("other", func(s *api.Submission) { s.Image = "contest:2" }),
		`c lacks 2 cores`:             named("wide", wide(2)),
	}
	for want, s := range stranded {
		report, err := r.Submit(r.ctx, s)
		if r.check(err); !strings.Contains(report.Message, want) {
			t.Errorf("%s: the message is %q, want %q in it", s.Main, report.Message, want)
		}
	}
	for _, job := range []struct {
		host string
		edit func(*api.Submission)
	}{
		{"c", in("c")}, {"rust", in("RS")},
		{"imaged", func(s *api.Submission) { s.Image = "contest:1" }},
		{"imaged", func(s *api.Submission) { s.Problem.Image = strings.Repeat("ab", 8) }},
	} {
		for _, id := range r.submitMany(3, job.host, job.edit) {
			if host := r.wait(id, api.VerdictAccepted).Host; host != job.host {
				t.Errorf("%s judged what only %s can", host, job.host)
			}
		}
	}
	if o := r.overview(); len(c.judged())+len(rust.judged())+len(imaged.judged()) != 12 || len(o.Warnings) != len(stranded) {
		t.Errorf("judged %q, %q and %q, with the warnings %q", c.judged(), rust.judged(), imaged.judged(), o.Warnings)
	}
}

func TestAJobLongerThanItsClaimIsJudgedOnce(t *testing.T) {
	r := newRig(t)
	f := holding(2) // With its free core, the worker would get the job again.
	r.work("a", f)
	id := r.submit(named("long"))
	receive(r, f.started)
	time.Sleep(broker.ClaimTime + quiet) // time for a claim that is not extended to expire
	close(f.gate)
	if r.wait(id, api.VerdictAccepted); len(f.judged()) != 1 {
		t.Errorf("judged %q", f.judged())
	}
}

func TestAJobStaysQueuedUntilItsResultIsStored(t *testing.T) {
	r := newRig(t)
	f := holding(1)
	failed := &logWatch{text: "cannot update a job's record", seen: make(chan struct{})}
	r.work("a", f, func(c *worker.Config) { c.Log = slog.New(slog.NewTextHandler(io.MultiWriter(t.Output(), failed), nil)) })
	id := r.submit(named("job"))
	receive(r, f.started)
	r.reconfigure(resultsStream, func(c *jetstream.StreamConfig) { c.MaxMsgSize = 16 })
	close(f.gate)
	receive(r, failed.seen)
	report, err := r.Report(r.ctx, id)
	if r.check(err); report.State == api.StateDone || r.queued() != 1 {
		t.Fatalf("it is %s, and the queue holds %d", report.State, r.queued())
	}
	r.reconfigure(resultsStream, func(c *jetstream.StreamConfig) { c.MaxMsgSize = -1 })
	r.wait(id, api.VerdictAccepted)
	r.untilEmpty()
}

func TestADrainFinishesItsJobsAndTakesNoMore(t *testing.T) {
	r := newRig(t)
	f := holding(2)
	stop := r.work("a", f, func(c *worker.Config) { c.DrainTimeout = patience })
	running := r.submit(named("running"))
	receive(r, f.started)
	go stop()
	r.until("it drains", func() bool { return r.overview().Workers[0].State == fleet.WorkerDraining })
	late, err := r.Submit(r.ctx, named("late"))
	if r.check(err); !strings.Contains(late.Message, "a is draining") {
		t.Errorf("the message is %q", late.Message)
	}
	time.Sleep(quiet) // time to take the late job
	close(f.gate)
	stop()
	r.wait(running, api.VerdictAccepted)
	r.until("only the late job is left", func() bool { return r.queued() == 1 })
	if workers := r.overview().Workers; len(workers) != 0 || len(f.judged()) != 1 {
		t.Errorf("judged %q, and left %v", f.judged(), workers)
	}
}

func TestADrainThatTimesOutGivesJobsBackUncounted(t *testing.T) {
	r := newRig(t)
	id := r.submit(named("job"))
	for i := range worker.MaxFailures + 1 {
		f := holding(1)
		stop := r.work(fmt.Sprint("host", i), f, func(c *worker.Config) { c.DrainTimeout = 50 * time.Millisecond })
		receive(r, f.started)
		stop()
		report, err := r.Report(r.ctx, id)
		r.check(err)
		if _, cancelled, _ := f.seen(); report.State != api.StateQueued || !slices.Equal(cancelled, []string{"job"}) {
			t.Fatalf("it is %s, and the daemon has cancelled %q", report.State, cancelled)
		}
	}
	r.work("last", quick(1))
	r.wait(id, api.VerdictAccepted)
}

func TestCalibrationsReachTheOverview(t *testing.T) {
	r := newRig(t)
	for host, took := range map[string]time.Duration{"fast": 100 * time.Millisecond, "slow": 110 * time.Millisecond} {
		r.work(host, quick(1), func(c *worker.Config) {
			c.Calibrate = func(context.Context) (time.Duration, error) { return took, nil }
		})
	}
	r.until("there is a warning", func() bool { return len(r.overview().Warnings) > 0 })
	if got := r.overview().Warnings; !strings.HasPrefix(got[0], "slow takes 10.0% longer than fast") {
		t.Errorf("the warnings are %q", got)
	}
}
