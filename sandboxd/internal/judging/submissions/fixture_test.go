package submissions

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code api.ErrorCode) {
	t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

// fixture is a set on a real store, database and queue of one core. Its cases
// have one test, which takes the core, says so on began, and waits for pass.
type fixture struct {
	*Set
	t     testing.TB
	began chan string
	pass  chan struct{}
}

func newFixture(t testing.TB, dir string, maxWaiting int) *fixture {
	files, err := store.Open(dir, store.Options{})
	must(t, err)
	db, err := records.Open(dir)
	must(t, err)
	f := &fixture{t: t, began: make(chan string, 100), pass: make(chan struct{})}
	f.Set = New(Config{
		Records: db, Store: files, Queue: queue.New(queue.Config{Cores: []int{0}, MaxWaiting: maxWaiting}), Log: slog.New(slog.DiscardHandler),
		Accept: func(s *api.Submission) (Case, error) { return gatedCase{f, s.Main}, nil },
		Resume: func(s *api.Submission, _ records.Limits) (Case, error) { return gatedCase{f, s.Main}, nil },
	})
	t.Cleanup(f.shutDown)
	return f
}

func (f *fixture) shutDown() {
	f.Close()
	must(f.t, f.cfg.Records.Close())
	_ = f.cfg.Store.Close() // It may be closed already.
}

func request(name string) *api.Submission {
	return &api.Submission{Main: name, Problem: api.Problem{Tests: make([]api.Test, 1)}}
}

func (f *fixture) submit(name string) *Submission {
	s, err := f.Submit(request(name), Origin{})
	must(f.t, err)
	return s
}

// result waits for the submission with that id.
func (f *fixture) result(id string) api.Report {
	s, err := f.Find(id)
	must(f.t, err)
	report, err := s.Wait(f.t.Context())
	must(f.t, err)
	return report
}

type gatedCase struct {
	f    *fixture
	name string
}

func (gatedCase) Outline() api.Report          { return api.Report{Total: 1} }
func (gatedCase) Provenance() judge.Provenance { return judge.Provenance{} }
func (gatedCase) Need() (int, api.Size)        { return 1, api.MiB }
func (gatedCase) Limits() records.Limits       { return records.Limits{ValidatorMemory: api.MiB} }
func (gatedCase) Close()                       {}

func (c gatedCase) Run(ctx context.Context, progress judge.Progress) api.Report {
	verdict, test := api.VerdictCancelled, api.TestResult{Verdict: api.VerdictSkipped}
	if lease, err := c.f.cfg.Queue.Acquire(ctx, queue.Demand{Admitted: true}); err == nil {
		defer lease.Release()
		progress.Started()
		c.f.began <- c.name
		select {
		case <-c.f.pass:
			verdict, test.Verdict = api.VerdictAccepted, api.VerdictAccepted
		case <-ctx.Done():
		}
	}
	progress.Tested(test)
	return api.Report{Verdict: verdict, Tests: []api.TestResult{test}}
}

func kinds(ctx context.Context, s *Submission) string {
	var seen []string
	for event := range s.Events(ctx) {
		seen = append(seen, string(event.Kind))
	}
	return strings.Join(seen, " ")
}
