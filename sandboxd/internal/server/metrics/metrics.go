// Package metrics counts what the daemon does, for Prometheus.
//
//	m := metrics.New()
//	runs.OnRun = m.Run // and so for each hook
//	handler := m.Handler(metrics.Sources{Status: status, Disk: disk})
//
// Other packages take its methods as plain functions, so that only this one
// imports Prometheus. No label holds text that a client chose: each has a fixed
// list of values, which all start at 0, and anything else is counted as "other".
package metrics

import (
	"cmp"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
)

const (
	prefix = "sandboxd_"
	other  = "other"
)

// Metrics holds the counters. Its methods are safe for concurrent use.
type Metrics struct {
	counters []prometheus.Collector

	runs               series[api.Status, prometheus.Counter]
	submissions, tests series[api.Verdict, prometheus.Counter]
	refusals           series[api.ErrorCode, prometheus.Counter]
	builds             series[string, prometheus.Counter]
	waits              series[api.Priority, prometheus.Observer]
	phases             series[boxapi.Phase, prometheus.Observer]
	overhead, delay    prometheus.Histogram
}

// New returns metrics that are all zero.
func New() *Metrics {
	statuses := []api.Status{
		api.StatusOK, api.StatusRuntimeError, api.StatusTimeLimit, api.StatusWallLimit, api.StatusMemoryLimit,
		api.StatusOutputLimit, api.StatusForbiddenSyscall, api.StatusCancelled, api.StatusInternalError,
	}
	verdicts := []api.Verdict{
		api.VerdictAccepted, api.VerdictWrongAnswer, api.VerdictCompileError, api.VerdictJudgeError, api.VerdictSkipped,
	}
	for _, failure := range statuses[1:] {
		verdicts = append(verdicts, api.Verdict(failure))
	}
	codes := []api.ErrorCode{
		api.CodeInvalidRequest, api.CodeForbidden, api.CodeNotFound, api.CodeMethodNotAllowed, api.CodeInUse, api.CodeKeyReused,
		api.CodeTooLarge, api.CodeQueueFull, api.CodeQuotaExceeded, api.CodeInternal, api.CodeUnavailable, api.CodeDiskFull,
	}
	waitBuckets := []float64{.001, .01, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900}

	m := &Metrics{}
	m.runs = counter(m, "runs_total", "Programs run, including compilers, tests and checkers.", "status", statuses)
	m.submissions = counter(m, "submissions_total", "Submissions finished.", "verdict", verdicts)
	m.tests = counter(m, "tests_total", "Tests of finished submissions.", "verdict", verdicts)
	m.refusals = counter(m, "refusals_total", "Requests answered with an error.", "code", codes)
	m.builds = counter(m, "build_cache_lookups_total", "Builds found in the cache, or not.", "result", []string{"hit", "miss"})
	m.overhead = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: prefix + "run_overhead_seconds", Help: "Time from a run's lease to its result, less the program's wall time.",
		Buckets: []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, 1},
	})
	m.delay = prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: prefix + "submission_wait_seconds", Help: "Time from a submission's arrival to its start, counted when it finishes.",
		Buckets: waitBuckets,
	})
	waits := prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "queue_wait_seconds", Help: "Time that a run, build or test waited for its cores.", Buckets: waitBuckets,
	}, []string{"priority"})
	m.waits = newSeries([]api.Priority{api.PriorityLive, api.PriorityBatch}, waits.WithLabelValues)
	phases := prometheus.NewSummaryVec(prometheus.SummaryOpts{
		Name: prefix + "phase_seconds", Help: "Time spent in each phase of a box's life.",
	}, []string{"phase"})
	m.phases = newSeries(boxapi.Phases(), phases.WithLabelValues)
	m.counters = append(m.counters, m.overhead, m.delay, waits, phases)
	return m
}

// Run counts a program that has ended.
func (m *Metrics) Run(status api.Status, overhead time.Duration) {
	m.runs.of(status).Inc()
	// These may never have started, so their time is not overhead.
	if status != api.StatusCancelled && status != api.StatusInternalError {
		m.overhead.Observe(max(overhead, 0).Seconds())
	}
}

// Phase counts one phase of one box.
func (m *Metrics) Phase(phase boxapi.Phase, took time.Duration) {
	m.phases.of(phase).Observe(took.Seconds())
}

// Wait counts the wait for a lease.
func (m *Metrics) Wait(priority api.Priority, waited time.Duration) {
	m.waits.of(cmp.Or(priority, api.PriorityLive)).Observe(waited.Seconds())
}

// Submission counts a finished submission and its tests.
func (m *Metrics) Submission(report *api.Report) {
	m.submissions.of(report.Verdict).Inc()
	for i := range report.Tests {
		m.tests.of(report.Tests[i].Verdict).Inc()
	}
	if !report.StartedAt.IsZero() {
		m.delay.Observe(max(report.StartedAt.Sub(report.SubmittedAt), 0).Seconds())
	}
}

// Refusal counts an error reply.
func (m *Metrics) Refusal(code api.ErrorCode) { m.refusals.of(code).Inc() }

// Build counts a look in the build cache.
func (m *Metrics) Build(hit bool) {
	if hit {
		m.builds.of("hit").Inc()
	} else {
		m.builds.of("miss").Inc()
	}
}

// series holds one metric for each value of a label. They are looked up ahead,
// since a vector hashes and locks on every use.
type series[K ~string, M any] struct {
	known map[K]M
	child func(...string) M
}

func newSeries[K ~string, M any](values []K, child func(...string) M) series[K, M] {
	s := series[K, M]{known: make(map[K]M, len(values)), child: child}
	for _, value := range values {
		s.known[value] = child(string(value))
	}
	return s
}

func (s series[K, M]) of(value K) M {
	if metric, ok := s.known[value]; ok {
		return metric
	}
	return s.child(other)
}

func counter[K ~string](m *Metrics, name, help, label string, values []K) series[K, prometheus.Counter] {
	vector := prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, []string{label})
	m.counters = append(m.counters, vector)
	return newSeries(values, vector.WithLabelValues)
}
