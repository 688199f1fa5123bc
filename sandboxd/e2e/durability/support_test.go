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

// sleeper sleeps for the milliseconds that it reads, and prints them.
const sleeper = `#include <stdio.h>
#include <unistd.h>
int main(void) { int ms; if (scanf("%d", &ms) != 1) return 1; usleep(ms * 1000u); printf("%d\n", ms); }
`

// forever outlasts every wait.
const forever = "1000000"

func submission(sleeps ...string) api.Submission {
	s := api.Submission{
		Language: "c", Files: map[string]api.Source{"main.c": api.Text(sleeper)},
		Problem: api.Problem{Limits: api.Limits{Wall: api.Duration(20 * time.Minute)}},
	}
	for _, ms := range sleeps {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{Input: api.Text(ms), Answer: api.Text(ms)})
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
