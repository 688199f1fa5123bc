package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/sandboxd/sandboxd/client/api"
)

func scrape(m *Metrics, failure error) string {
	size := func() (api.Size, error) { return 7, failure }
	reply := httptest.NewRecorder()
	m.Handler(Sources{
		Status:  func() api.HostStatus { return api.HostStatus{Queue: api.QueueStatus{Live: 2, Batch: 3}} },
		Stored:  func() (Stored, error) { return Stored{Files: 1, Size: 5}, failure },
		Records: size, DiskFree: size,
	}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return reply.Body.String()
}

func wantLines(t *testing.T, text string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(text, "\n"+prefix+line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
}

func TestTheOutputPassesPromlint(t *testing.T) {
	problems, err := promlint.New(strings.NewReader(scrape(New(), nil))).Lint()
	if err != nil || len(problems) > 0 {
		t.Error(problems, err)
	}
}

func TestEveryMetricIsPrefixedAndDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../../../docs/reference/metrics.md")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(scrape(New(), nil)) {
		if rest, ok := strings.CutPrefix(line, "# TYPE "); ok {
			name := strings.Fields(rest)[0]
			if !strings.HasPrefix(name, prefix+"process_") && (!strings.HasPrefix(name, prefix) || !strings.Contains(string(doc), "`"+name+"`")) {
				t.Errorf("%s lacks the prefix or a row in docs/reference/metrics.md", name)
			}
		}
	}
}

func TestKnownLabelsStartAtZero(t *testing.T) {
	wantLines(t, scrape(New(), nil), `runs_total{status="internal_error"} 0`, `submissions_total{verdict="time_limit"} 0`,
		`refusals_total{code="queue_full"} 0`, `queue_wait_seconds_count{priority="batch"} 0`, `queue_depth{priority="batch"} 3`)
}

func TestHooksAreCounted(t *testing.T) {
	m, now := New(), time.Now()
	m.Run(api.StatusOK, 2*time.Millisecond)
	m.Run(api.StatusCancelled, time.Hour)
	m.Wait("", time.Second)
	m.Build(true)
	m.Submission(&api.Report{
		Verdict: api.VerdictWrongAnswer, SubmittedAt: now, StartedAt: now.Add(3 * time.Second),
		Tests: []api.TestResult{{Verdict: api.VerdictAccepted}, {Verdict: api.VerdictAccepted}, {Verdict: api.VerdictWrongAnswer}},
	})
	wantLines(t, scrape(m, nil), `runs_total{status="cancelled"} 1`, "run_overhead_seconds_sum 0.002",
		`queue_wait_seconds_sum{priority="live"} 1`, `build_cache_lookups_total{result="hit"} 1`, "submission_wait_seconds_sum 3",
		`submissions_total{verdict="wrong_answer"} 1`, `tests_total{verdict="accepted"} 2`)
}

func TestUnknownLabelValuesShareOneSeries(t *testing.T) {
	m := New()
	m.Refusal("a")
	m.Refusal("b")
	wantLines(t, scrape(m, nil), `refusals_total{code="other"} 2`)
}

func TestAFailedSourceIsLeftOut(t *testing.T) {
	text := scrape(New(), errors.New("broken"))
	wantLines(t, text, "cores 0")
	if strings.Contains(text, "store_bytes") || strings.Contains(text, "records_bytes") {
		t.Error("a size that could not be read is reported")
	}
}

func TestASlowMeasurementIsReusedAndNotWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := 0
		get := Cached(func() (int, error) {
			time.Sleep(2 * time.Second)
			calls++
			return calls, nil
		})
		if _, err := get(); !errors.Is(err, errNotMeasured) {
			t.Errorf("at first: %v", err)
		}
		for _, step := range []struct {
			sleep time.Duration
			want  int
		}{{2 * time.Second, 1}, {90 * time.Second, 1}, {10 * time.Second, 1}, {2 * time.Second, 2}} {
			time.Sleep(step.sleep)
			if got, err := get(); got != step.want || err != nil {
				t.Errorf("after %v: got %d, %v", step.sleep, got, err)
			}
		}
	})
}

// BenchmarkObserveRun is all that one run adds, with the runner's two looks at the clock.
func BenchmarkObserveRun(b *testing.B) {
	m := New()
	b.ReportAllocs()
	for b.Loop() {
		start := time.Now()
		m.Wait(api.PriorityLive, time.Microsecond)
		m.Run(api.StatusOK, time.Since(start))
	}
}
