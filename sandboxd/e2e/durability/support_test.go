package durability

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// echo prints the first word that it reads, or hangs if that is forever. It is a
// script because every test has a new daemon, and compiling in the guest is slow.
const echo = `read -rn 16 word _
[ "$word" != ` + forever + ` ] || exec sleep infinity
echo "$word"
`

const forever = "forever"

func submission(inputs ...string) api.Submission {
	s := api.Submission{
		Language: "bash", Files: map[string]api.Source{"main.sh": api.Text(echo)},
		Problem: api.Problem{Limits: api.Limits{Wall: api.Duration(20 * time.Minute)}},
	}
	for _, input := range inputs {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{Input: api.Text(input), Answer: api.Text(input)})
	}
	return s
}

func patient(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience())
	t.Cleanup(cancel)
	return ctx
}

func submit(t testing.TB, d *harness.Daemon, s api.Submission) string {
	t.Helper()
	report, err := d.Client.Submit(patient(t), s)
	harness.Must(t, err)
	return report.ID
}

func wait(t *testing.T, d *harness.Daemon, id string, want api.Verdict) *api.Report {
	t.Helper()
	report, err := d.Client.Wait(patient(t), id)
	harness.Must(t, err)
	if report.Verdict != want {
		t.Fatalf("got %s, want %s", encode(t, report), want)
	}
	return report
}

func encode(t testing.TB, value any) string {
	text, err := json.Marshal(value)
	harness.Must(t, err)
	return string(text)
}

func get[T any](t testing.TB, d *harness.Daemon, path string) (value T) {
	t.Helper()
	reply := d.HTTP(t, http.MethodGet, path, "")
	if reply.Code != http.StatusOK {
		t.Fatalf("%s: %d %s", path, reply.Code, reply.Body)
	}
	harness.Must(t, json.Unmarshal([]byte(reply.Body), &value))
	return value
}

// occupy takes every core until the daemon ends.
func occupy(t testing.TB, d *harness.Daemon) {
	for range d.Status(t).Cores.Total {
		d.Hold(t, d.Load(t, "pause", api.Limits{}))
	}
}
