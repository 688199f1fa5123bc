// Package timing_test checks the timing figures and reruns through real daemons.
package timing_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestARunReportsItsWaitingAndSwitches(t *testing.T) {
	d := harness.Start(t, "")
	// The threads share one core, so they must take it from each other.
	result := d.Run(t, d.Load(t, "sleep 20 sleep 20 threads 2 40", api.Limits{}))
	harness.WantStatus(t, result, api.StatusOK)
	u := result.Usage
	if u.VoluntarySwitches < 2 || u.InvoluntarySwitches < 1 || !u.CPUWait.Known || u.Instructions != 0 {
		t.Errorf("got %+v", u)
	}
}

func TestInstructionsAreCountedOrRefusedAsTheStatusSays(t *testing.T) {
	d := harness.Start(t, "")
	counter := d.Status(t).InstructionCounter
	if counter.Available {
		if result := d.Run(t, api.Run{Argv: []string{"true"}, CountInstructions: true}); result.Usage.Instructions == 0 {
			t.Error(harness.Describe(result))
		}
		return
	}
	const run = `{"argv":["true"],"count_instructions":true}`
	for _, c := range []struct{ path, body, field string }{
		{"/v1/runs", run, "count_instructions"},
		{"/v1/pipelines", `{"runs":[` + run + `]}`, "runs[0].count_instructions"},
		{"/v1/submissions", withProblem(`"count_instructions":true`), "problem.count_instructions"},
	} {
		refusal := d.HTTP(t, "POST", c.path, c.body).WantError(t, http.StatusBadRequest)
		if refusal.Field != c.field || counter.Reason == "" || !strings.Contains(refusal.Message, counter.Reason) {
			t.Errorf("%s: got %+v where the status has %+v", c.path, refusal, counter)
		}
	}
}

func TestARerunOutOfBoundsIsRefused(t *testing.T) {
	d := harness.Start(t, "")
	for rerun, field := range map[string]string{
		`{}`: "margin", `{"margin":-1}`: "margin", `{"margin":10}`: "margin",
		`{"margin":0.1,"attempts":1}`: "attempts", `{"margin":0.1,"attempts":11}`: "attempts",
	} {
		refusal := d.HTTP(t, "POST", "/v1/submissions", withProblem(`"rerun":`+rerun)).WantError(t, http.StatusBadRequest)
		if refusal.Field != "problem.rerun."+field {
			t.Errorf("%s: got %+v", rerun, refusal)
		}
	}
}

func withProblem(field string) string {
	return `{"language":"c","files":{"a.c":{"text":"int main(){}"}},"problem":{` + field +
		`,"tests":[{"input":{"text":""},"answer":{"text":""}}]}}`
}
