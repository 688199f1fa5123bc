package monitoring_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestRunsAndRefusalsAreCounted(t *testing.T) {
	d := harness.Start(t, "")
	await(t, d, samples{"ready": 1, `runs_total{status="ok"}`: 0})
	before := scrape(t, d)["store_bytes"]
	d.Run(t, api.Run{Argv: []string{"true"}})
	d.Run(t, api.Run{Argv: []string{"false"}})
	d.Upload(t, strings.NewReader("12345"))
	d.HTTP(t, http.MethodPost, "/v1/runs", "{}").WantError(t, http.StatusBadRequest)
	got := await(t, d, samples{
		`runs_total{status="ok"}`: 1, `runs_total{status="runtime_error"}`: 1, "run_overhead_seconds_count": 2,
		`queue_wait_seconds_count{priority="live"}`: 2, `refusals_total{code="invalid_request"}`: 1,
		"store_bytes": before + 5, "cores_busy": 0, "uids_leased": 0,
	})
	for _, series := range []string{
		"run_overhead_seconds_sum", "process_resident_memory_bytes", "process_open_fds", "disk_free_bytes", "memory_budget_bytes", "records_bytes",
	} {
		if got[series] <= 0 {
			t.Errorf("%s is %v", series, got[series])
		}
	}
}

func TestVerdictsAndCacheHitsAreCounted(t *testing.T) {
	d := harness.Start(t, "")
	for _, answer := range []string{"1", "2"} {
		reply := d.HTTP(t, http.MethodPost, "/v1/submissions?wait=true", `{"language":"bash","files":{"main.sh":{"text":"echo 1"}},
			"problem":{"limits":{"cpu_ms":10000},"tests":[{"name":"a","input":{"text":""},"answer":{"text":"1"}},
			{"name":"b","input":{"text":""},"answer":{"text":"`+answer+`"}}]}}`)
		if reply.Code != http.StatusOK {
			t.Fatal(reply.Body)
		}
	}
	await(t, d, samples{
		`submissions_total{verdict="accepted"}`: 1, `submissions_total{verdict="wrong_answer"}`: 1,
		`tests_total{verdict="accepted"}`: 3, `tests_total{verdict="wrong_answer"}`: 1, "submission_wait_seconds_count": 2,
		`build_cache_lookups_total{result="miss"}`: 1, `build_cache_lookups_total{result="hit"}`: 1,
	})
}

func TestStatusNamesTheBusiestTenantsAndMetricsNameNone(t *testing.T) {
	d := harness.Start(t, "")
	cores := d.Status(t).Cores.Total
	run := d.Load(t, "pause", api.Limits{CPUs: min(cores, d.Status(t).Maximums.CPUs), Memory: 32 * api.MiB})
	run.Tenant = "team-holder"
	d.Hold(t, run)
	// Each core that is left gets a holder too.
	run.Limits.CPUs = 1
	for d.Status(t).Cores.Busy < cores {
		d.Hold(t, run)
	}
	const tenants = api.MaxStatusTenants + 3
	run.Priority = api.PriorityBatch
	for i := range tenants + cores + 1 {
		run.Tenant = fmt.Sprintf("team-%02d", min(i, tenants-1))
		d.Begin(t, run)
	}
	got := await(t, d, samples{
		`queue_depth{priority="batch"}`: float64(tenants + cores + 1), "cores_busy": float64(cores), "queue_tenants": tenants + 1,
	})
	for series := range got {
		if strings.Contains(series, "team-") {
			t.Errorf("%s names a tenant", series)
		}
	}
	s := d.Status(t)
	first := api.TenantLoad{Tenant: run.Tenant, Waiting: cores + 2}
	if q := s.Queue; len(q.Tenants) != api.MaxStatusTenants || q.MoreTenants != 4 || q.Tenants[0] != first {
		t.Errorf("got %+v", q)
	}
	if len(s.Cores.Each) != cores || s.Cores.Each[0].Tenant != "team-holder" || s.Cores.Each[0].Held <= 0 || s.Memory.Admitted < 32*api.MiB {
		t.Errorf("got %+v and %+v", s.Cores, s.Memory)
	}
}
