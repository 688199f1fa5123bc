package submissions

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judge"
)

// slowCase takes a minute for each of its two tests.
type slowCase struct{ open *atomic.Int64 }

func (slowCase) Outline() api.Report { return api.Report{Total: 2} }
func (c slowCase) Close()            { c.open.Add(-1) }

func (c slowCase) Run(ctx context.Context, progress judge.Progress) api.Report {
	report := api.Report{Verdict: api.VerdictAccepted}
	if ctx.Err() == nil {
		report.Compile = &api.Result{}
		progress.Started()
		progress.Compiled(report.Compile, false)
	}
	for range 2 {
		result := api.TestResult{Verdict: api.VerdictAccepted}
		select {
		case <-time.After(time.Minute):
		case <-ctx.Done():
			result.Verdict, report.Verdict = api.VerdictSkipped, api.VerdictCancelled
		}
		report.Tests = append(report.Tests, result)
		progress.Tested(result)
	}
	return report
}

// withSet gives test a set that judges two submissions at once and holds five,
// on a fake clock.
func withSet(t *testing.T, test func(t *testing.T, set *Set, submit func() *Submission)) {
	synctest.Test(t, func(t *testing.T) {
		var open atomic.Int64
		set := New(Config{
			Accept: func(*api.Submission) (Case, error) {
				open.Add(1)
				return slowCase{&open}, nil
			},
			Archive: NewMemory(100, api.MiB), Cores: 1, MaxWaiting: 4, MaxBytes: 100, Log: slog.New(slog.DiscardHandler),
		})
		test(t, set, func() *Submission {
			s, err := set.Submit(&api.Submission{}, 10)
			if err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			return s
		})
		set.Close()
		if open.Load() != 0 || set.bytes != 0 || set.active != 0 || set.line.running != 0 || len(set.line.waiting) != 0 {
			t.Errorf("%d cases, %d bytes and %d launches are left, and the line is %+v", open.Load(), set.bytes, set.active, set.line)
		}
	})
}

func wantCode(t *testing.T, err error, code api.ErrorCode) {
	t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

func kinds(ctx context.Context, s *Submission) string {
	var seen []string
	for event := range s.Events(ctx) {
		seen = append(seen, string(event.Kind))
	}
	return strings.Join(seen, " ")
}

func TestPlacesMoveUpAndTheEstimateLearns(t *testing.T) {
	withSet(t, func(t *testing.T, _ *Set, submit func() *Submission) {
		_, _ = submit().Wait(t.Context())
		running, _, third, fourth := submit(), submit(), submit(), submit()
		if report := running.Report(); report.State != api.StateRunning || report.Queue != nil {
			t.Errorf("the first is %+v", report)
		}
		if got, want := *fourth.Report().Queue, (api.QueuePlace{Position: 2, ETA: api.Duration(2 * time.Minute)}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		third.Cancel()
		if got := kinds(t.Context(), third); got != "queued test test done" {
			t.Errorf("cancelled while queued: %s", got)
		}
		if got := fourth.Report().Queue.Position; got != 1 {
			t.Errorf("the position is still %d", got)
		}
	})
}

func TestWaitingSubmissionsAreBoundedByCountAndBytes(t *testing.T) {
	withSet(t, func(t *testing.T, set *Set, submit func() *Submission) {
		first := submit()
		_, err := set.Submit(&api.Submission{}, 91)
		wantCode(t, err, api.CodeQueueFull)
		for range 4 {
			submit()
		}
		_, err = set.Submit(&api.Submission{}, 1)
		wantCode(t, err, api.CodeQueueFull)
		_, _ = first.Wait(t.Context())
		submit()
	})
}

func TestEventsAreTheSameLiveAndReplayed(t *testing.T) {
	withSet(t, func(t *testing.T, set *Set, submit func() *Submission) {
		const want = "queued running compiled test test done"
		s := submit()
		if got := kinds(t.Context(), s); got != want {
			t.Errorf("live: %s", got)
		}
		found, err := set.Find(s.Report().ID)
		if err != nil {
			t.Fatal(err)
		}
		found.Cancel()
		if got := kinds(t.Context(), found); got != want || found.Report().Verdict != api.VerdictAccepted {
			t.Errorf("replayed: %s, with %+v", got, found.Report())
		}
	})
}

func TestAFollowerThatStopsReadingHoldsNothingUp(t *testing.T) {
	withSet(t, func(t *testing.T, _ *Set, submit func() *Submission) {
		s, events := submit(), 0
		for range s.Events(t.Context()) {
			if _, err := s.Wait(t.Context()); err != nil {
				t.Fatal(err)
			}
			events++
		}
		if events != 6 {
			t.Errorf("got %d events", events)
		}
	})
}

func TestClosingCancelsAllAndRefusesMore(t *testing.T) {
	withSet(t, func(t *testing.T, set *Set, submit func() *Submission) {
		all := []*Submission{submit(), submit(), submit()}
		set.Close()
		for _, s := range all {
			if report := s.Report(); report.State != api.StateDone || report.Verdict != api.VerdictCancelled {
				t.Errorf("got %+v", report)
			}
		}
		_, err := set.Submit(&api.Submission{}, 1)
		wantCode(t, err, api.CodeUnavailable)
	})
}

func TestMemoryForgetsTheOldestByCountAndBytes(t *testing.T) {
	m := NewMemory(3, 100*api.KiB)
	var ids []string
	for _, step := range []struct {
		id   string
		size int
		want string
	}{{"a", 0, "a"}, {"b", 0, "ab"}, {"c", 60 << 10, "abc"}, {"d", 0, "bcd"}, {"e", 60 << 10, "de"}, {"f", 1 << 20, "f"}} {
		m.Put(api.Report{ID: step.id, Tests: []api.TestResult{{Message: strings.Repeat("x", step.size)}}})
		ids = slices.DeleteFunc(append(ids, step.id), func(id string) bool {
			_, found := m.Get(id)
			return !found
		})
		if got := strings.Join(ids, ""); got != step.want {
			t.Errorf("after %s it has %s, want %s", step.id, got, step.want)
		}
	}
}
