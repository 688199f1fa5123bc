package judging_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func single(run api.SingleRun) api.Submission {
	s := submission()
	run.Limits, s.Problem, s.Run = s.Problem.Limits, api.Problem{}, &run
	return s
}

func TestASingleRunRepeatsUntilItFailsAndKeepsItsLastOutput(t *testing.T) {
	report := judge(t, single(api.SingleRun{Stdin: api.Text("ok \n"), Answer: api.Text("ok"), Mode: api.LinesJudge0, Times: 2}))
	want(t, report, api.VerdictAccepted, "accepted accepted")
	if last := report.Tests[1]; report.Tests[0].Stdout != nil || last.Stdout.String() != "ok \n" || last.Stderr.String() != "ok \n" {
		t.Errorf("got %s", encode(t, report))
	}
	want(t, judge(t, single(api.SingleRun{Stdin: api.Text("a"), Answer: api.Text("b"), Times: 2})), api.VerdictWrongAnswer, "wrong_answer skipped")
	want(t, judge(t, single(api.SingleRun{Stdin: api.Text("X")})), api.VerdictRuntimeError, "runtime_error")

	replay, err := shared.Client.Replay(t.Context(), report.ID, api.ReplayRequest{})
	harness.Must(t, err)
	replay, err = shared.Client.Wait(patient(t), replay.ID)
	harness.Must(t, err)
	want(t, replay, api.VerdictAccepted, "accepted accepted")
}

func TestExtraCPULetsAProgramEndButNotPass(t *testing.T) {
	s := single(api.SingleRun{ExtraCPU: api.Duration(time.Minute), ExactLimits: true})
	s.Files["main.c"] = api.Text("long clock(void); int main(void) { while (clock() < 100000); }")
	s.Run.Limits.CPU = api.Duration(20 * time.Millisecond)
	report := judge(t, s)
	if want(t, report, api.VerdictTimeLimit, "time_limit"); report.Tests[0].ExitCode != 0 {
		t.Errorf("got %s", encode(t, report))
	}
}

func TestOnlyASingleRunsRecordCanBeDeleted(t *testing.T) {
	c, ctx := shared.Client, patient(t)
	report, err := c.Judge(ctx, single(api.SingleRun{Memo: "mine"}), client.WithIdempotencyKey("single"))
	harness.Must(t, err)
	if id, err := c.Find(ctx, "", "single"); err != nil || id != report.ID {
		t.Errorf("found %q, %v", id, err)
	}
	if request, err := c.Request(ctx, report.ID); err != nil || request.Run.Memo != "mine" {
		t.Errorf("got %+v, %v", request, err)
	}
	if _, err := c.Find(ctx, "other", "single"); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("another tenant got %v", err)
	}
	harness.Must(t, c.DeleteRecord(ctx, report.ID))
	if _, err := c.Find(ctx, "", "single"); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("after the deletion, got %v", err)
	}
	if err := c.DeleteRecord(ctx, judge(t, submission(passing())).ID); !errors.Is(err, client.ErrForbidden) {
		t.Errorf("a judged submission got %v", err)
	}
}

func TestABadSingleRunIsRefusedByField(t *testing.T) {
	for field, change := range map[string]func(*api.Submission){
		"problem":    func(s *api.Submission) { s.Problem.Tests = []api.Test{passing()} },
		"run.times":  func(s *api.Submission) { s.Run.Times = api.MaxSingleRuns + 1 },
		"run.mode":   func(s *api.Submission) { s.Run.Mode = "other" },
		"run.answer": func(s *api.Submission) { s.Run.Answer = api.Stored(api.FileID("sha256:" + strings.Repeat("0", 64))) },
		"share":      func(s *api.Submission) { s.Share = 2 },
	} {
		s := single(api.SingleRun{})
		change(&s)
		_, err := shared.Client.Submit(t.Context(), s)
		if refusal, ok := errors.AsType[*api.Error](err); !ok || !strings.HasPrefix(refusal.Field, field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
