//go:build fleet && linux

package fleet_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func TestCancel(t *testing.T) {
	r := newRig(t)
	f := holding(1)
	r.work("a", f)
	running := r.submit(named("running"))
	receive(r, f.started)
	queued, done := r.submit(named("queued")), r.submit(named("done"))
	cancel := func(id string, want api.Verdict) {
		t.Helper()
		report, err := r.Cancel(r.ctx, id)
		if r.check(err); report.Verdict != want {
			t.Fatalf("the verdict is %s, want %s", report.Verdict, want)
		}
		r.wait(id, want)
	}
	if cancel(queued, api.VerdictCancelled); r.queued() != 2 {
		t.Errorf("%d jobs are queued", r.queued())
	}
	cancel(running, api.VerdictCancelled)
	receive(r, f.started)
	close(f.gate)
	r.wait(done, api.VerdictAccepted)
	cancel(done, api.VerdictAccepted)
	cancel(running, api.VerdictCancelled)
	r.untilEmpty()
	if names, cancelled, _ := f.seen(); !slices.Equal(names, []string{"running", "done"}) || !slices.Equal(cancelled, []string{"running"}) {
		t.Errorf("the daemon judged %q and cancelled %q", names, cancelled)
	}
}

func TestEndingJudgeCancels(t *testing.T) {
	r := newRig(t)
	f := holding(1)
	r.work("a", f)
	ctx, cancel := context.WithCancel(r.ctx)
	go func() {
		<-f.started
		cancel()
	}()
	if _, err := r.Judge(ctx, named("job")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	r.untilEmpty()
}

func TestATestIsToldWhileTheSubmissionRuns(t *testing.T) {
	r := newRig(t)
	f := holding(1)
	id := r.submit(named("job"))
	var kinds []api.EventKind
	for event, err := range r.Events(r.ctx, id) {
		r.check(err)
		if kinds = append(kinds, event.Kind); len(kinds) == 1 {
			r.work("a", f)
		} else if event.Kind == api.EventTest {
			report, err := r.Report(r.ctx, id)
			if r.check(err); report.State != api.StateRunning || report.Host != "a" || report.Passed != 1 || len(report.Tests) != 1 {
				t.Errorf("the report is %+v", report)
			}
			close(f.gate)
		}
	}
	if kinds = slices.Compact(kinds); fmt.Sprint(kinds) != "[queued running test done]" {
		t.Errorf("the events are %v", kinds)
	}
}

func TestIdempotencyKeys(t *testing.T) {
	r := newRig(t)
	f := holding(4)
	r.work("a", f)
	key := client.WithIdempotencyKey("key")
	// Half of them send another request, so one half must be refused.
	reports, errs := make([]*api.Report, 16), make([]error, 16)
	var all sync.WaitGroup
	for i := range reports {
		all.Go(func() { reports[i], errs[i] = r.Submit(r.ctx, named(fmt.Sprint(i%2)), key) })
	}
	all.Wait()
	won := slices.Index(errs, nil)
	if won < 0 {
		t.Fatal(errs)
	}
	id, name := reports[won].ID, fmt.Sprint(won%2)
	for i, err := range errs {
		if i%2 != won%2 && !errors.Is(err, client.ErrKeyReused) || i%2 == won%2 && (err != nil || reports[i].ID != id) {
			t.Errorf("request %d gave %v, and request %d won", i, err, won)
		}
	}
	close(f.gate)
	r.wait(id, api.VerdictAccepted)
	again, err := r.Submit(r.ctx, named(name), key)
	if r.check(err); again.ID != id || again.Verdict != api.VerdictAccepted {
		t.Errorf("a repeat gave %+v", again)
	}
	if _, err := r.Submit(r.ctx, named("another"), key); !errors.Is(err, client.ErrKeyReused) {
		t.Errorf("a reuse gave %v", err)
	}
	r.wait(r.submit(named("theirs", of("other")), key), api.VerdictAccepted)
	if r.untilEmpty(); !slices.Equal(f.judged(), []string{name, "theirs"}) {
		t.Errorf("judged %q", f.judged())
	}
}

func TestBadRequestsAreRefusedAtOnce(t *testing.T) {
	r := newRig(t)
	r.work("a", quick(1))
	for name, edit := range map[string]func(*api.Submission){
		"a misspelt language": in("cobol++"),
		"no tests":            func(s *api.Submission) { s.Problem.Tests = nil },
		"a priority":          func(s *api.Submission) { s.Priority = "live.>" },
	} {
		if _, err := r.Submit(r.ctx, named("job", edit)); !errors.Is(err, client.ErrInvalidRequest) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	for id, want := range map[string]error{"unknown": client.ErrNotFound, ">": client.ErrInvalidRequest, "": client.ErrInvalidRequest} {
		for _, call := range []func(context.Context, string) (*api.Report, error){r.Report, r.Wait, r.Cancel} {
			if _, err := call(r.ctx, id); !errors.Is(err, want) {
				t.Errorf("the id %q gave %v", id, err)
			}
		}
	}
	if jobs := r.queued(); jobs != 0 {
		t.Errorf("%d jobs are queued", jobs)
	}
	r.wait(r.submit(named("job", of("a.b *>\r\nPUB x 0"))), api.VerdictAccepted)
}

func TestCancellingALostJobSparesTheOneWithItsNumber(t *testing.T) {
	r := newRig(t)
	lost := r.submit(named("lost"))
	config := r.stream(workStream).CachedInfo().Config
	r.check(r.js.DeleteStream(r.ctx, workStream))
	_, err := r.js.CreateStream(r.ctx, config)
	r.check(err)
	other := r.submit(named("other"))
	_, err = r.Cancel(r.ctx, lost)
	r.check(err)
	r.work("a", quick(1))
	r.wait(other, api.VerdictAccepted)
}
