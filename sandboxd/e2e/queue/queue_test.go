// Package queue_test checks how real daemons share cores and memory.
package queue_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

// sleeper holds its core for as many milliseconds as its input says.
const sleeper = `int scanf(const char *, ...), usleep(unsigned);
int main(void) { int ms; return scanf("%d", &ms) != 1 || usleep(ms * 1000); }`

func submission(tenant string, tests, ms int) api.Submission {
	s := api.Submission{Language: "c", Tenant: tenant, Files: map[string]api.Source{"main.c": api.Text(sleeper)}}
	s.Problem.Limits.Wall = api.Duration(10 * time.Minute)
	for range tests {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{Input: api.Text(fmt.Sprint(ms)), Answer: api.Text("")})
	}
	return s
}

func judge(t testing.TB, d *harness.Daemon, s api.Submission) *api.Report {
	t.Helper()
	report, err := d.Client.Judge(t.Context(), s)
	harness.Must(t, err)
	if report.Verdict != api.VerdictAccepted {
		t.Fatalf("got %s: %s", report.Verdict, report.Message)
	}
	return report
}

func submit(t testing.TB, d *harness.Daemon, s api.Submission) *api.Report {
	t.Helper()
	report, err := d.Client.Submit(t.Context(), s)
	harness.Must(t, err)
	return report
}

func TestASingleSubmissionPassesAnotherTenantsBacklog(t *testing.T) {
	d := harness.Start(t, "")
	judge(t, d, submission("flood", 1, 0))
	var last *api.Report
	for range 20 * d.Status(t).Cores.Total {
		last = submit(t, d, submission("flood", 100, 100))
		defer func(id string) { _, _ = d.Client.Cancel(t.Context(), id) }(last.ID)
	}
	judge(t, d, submission("single", 5, 0))
	last, err := d.Client.Report(t.Context(), last.ID)
	harness.Must(t, err)
	if last.State != api.StateQueued || last.Queue.Position < 10 || last.Queue.ETA < api.Duration(time.Second) {
		t.Errorf("the backlog's last is %s at %+v", last.State, last.Queue)
	}
}

func TestMemoryBudgetMakesRunsWaitAndRefusesWhatCannotFit(t *testing.T) {
	d := harness.Start(t, "[queue]\nmemory = '512MiB'\n")
	large := api.Limits{Memory: 400 * api.MiB}
	d.Hold(t, d.Load(t, "pause", large))
	d.Begin(t, d.Load(t, "pause", large))
	harness.Eventually(t, func() error {
		if s := d.Status(t); s.Queue.Waiting != 1 || s.Cores.Busy != 1 {
			return fmt.Errorf("%d wait and %d cores are busy", s.Queue.Waiting, s.Cores.Busy)
		}
		return nil
	})

	wantField := func(err error, field string) {
		t.Helper()
		if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Field != field {
			t.Errorf("got %v, want a refusal of %s", err, field)
		}
	}
	_, err := d.Client.Run(t.Context(), d.Load(t, "pause", api.Limits{Memory: api.GiB}))
	wantField(err, "limits.memory_bytes")
	s := submission("", 1, 0)
	s.Problem.Limits.Memory = api.GiB
	_, err = d.Client.Submit(t.Context(), s)
	wantField(err, "problem.limits.memory_bytes")
	s.Problem.Limits.Memory = large.Memory
	s.Problem.Interactor = &api.Interactor{Kind: api.CheckerKattis, Program: api.Program{Language: "c", Files: s.Files}}
	_, err = d.Client.Submit(t.Context(), s)
	wantField(err, "problem.interactor.limits.memory_bytes")
}

func TestTheDaemonKeepsToItsCoresAndRunsToTheirs(t *testing.T) {
	allowed, err := queue.HostCores()
	harness.Must(t, err)
	// Given every CPU, runs get one of each physical core.
	whole, err := queue.PlanLayout(os.DirFS("/"), allowed, allowed, nil, nil)
	harness.Must(t, err)
	if len(whole.Runs) < 2 {
		t.Skip("needs two physical cores")
	}
	own := allowed[:1]
	layout, err := queue.PlanLayout(os.DirFS("/"), allowed, nil, own, nil)
	harness.Must(t, err)
	d := harness.Start(t, fmt.Sprintf("[queue]\ndaemon_cores = %v\n", own))
	_, program := d.Hold(t, d.Load(t, "pause", api.Limits{}))
	for _, p := range append(d.Descendants(), d.Process()) {
		want := own
		if p.PID == program.PID {
			want = layout.Runs
		}
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", p.PID))
		harness.Must(t, err)
		for _, path := range threads {
			status, err := os.ReadFile(path)
			if err != nil {
				continue // It has ended.
			}
			if !slices.ContainsFunc(want, func(cpu int) bool {
				return strings.Contains(string(status), fmt.Sprintf("Cpus_allowed_list:\t%d\n", cpu))
			}) {
				t.Errorf("%s is not on one of %v:\n%s", path, want, status)
			}
		}
	}
}

// BenchmarkEstimate sends a burst from five tenants of unequal size. It compares
// the wait that each submission is told once all have arrived with its real wait.
func BenchmarkEstimate(b *testing.B) {
	d := harness.Start(b, "")
	of := func(i int) api.Submission {
		tenant := []int{0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4}[i%11]
		return submission(fmt.Sprint(tenant), 2+i%5, 20+i*7%40)
	}
	for i := range 12 {
		judge(b, d, of(i))
	}
	var relative, absolute []float64
	for b.Loop() {
		var ids []string
		for i := range 60 * d.Status(b).Cores.Total {
			ids = append(ids, submit(b, d, of(i)).ID)
		}
		asked, told := map[string]time.Time{}, map[string]time.Duration{}
		for _, id := range ids {
			report, err := d.Client.Report(b.Context(), id)
			harness.Must(b, err)
			if report.Queue != nil {
				asked[id], told[id] = time.Now(), time.Duration(report.Queue.ETA)
			}
		}
		for id, eta := range told {
			report, err := d.Client.Wait(b.Context(), id)
			harness.Must(b, err)
			waited := max(report.StartedAt.Sub(asked[id]), time.Millisecond)
			miss := (eta - waited).Abs().Seconds()
			relative, absolute = append(relative, 100*miss/waited.Seconds()), append(absolute, 1000*miss)
		}
	}
	slices.Sort(relative)
	slices.Sort(absolute)
	b.ReportMetric(relative[len(relative)/2], "%median-error")
	b.ReportMetric(relative[len(relative)*9/10], "%p90-error")
	b.ReportMetric(absolute[len(absolute)/2], "ms-median-error")
}
