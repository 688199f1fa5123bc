package service_test

import (
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// stingy leaves no limit of a waiting submission as it was, and lets nothing compile.
const stingy = `[limits.default]
cpu = "100ms"
memory = "16MiB"
processes = 2
[limits.max]
cpu = "200ms"
memory = "32MiB"
[limits.compile]
memory = "1MiB"
`

// hungry needs 64 MiB in its solution and in its checker. Each name is a build of its own.
func hungry(name string, limits api.Limits) api.Submission {
	program := func(exit string) map[string]api.Source {
		return map[string]api.Source{name + ".c": api.Text("volatile char b[64 << 20]; // " + name +
			"\nint main(void) { for (int i = 0; i < 64 << 20; i += 4096) b[i] = 1; return " + exit + "; }")}
	}
	return api.Submission{Language: "c", Files: program("0"), Problem: api.Problem{
		Limits: limits, Tests: []api.Test{{Input: api.Text(""), Answer: api.Text("")}},
		Checker: api.Checker{Kind: api.CheckerKattis, Program: api.Program{Language: "c", Files: program("42")}},
	}}
}

func TestWaitingSubmissionsKeepTheirLimits(t *testing.T) {
	onHostOnly(t)
	m := newManager(t, "")
	d := m.start("")
	submit := func(s api.Submission) string {
		report, err := d.Client.Submit(t.Context(), s)
		harness.Must(t, err)
		return report.ID
	}
	wait := func(id string, want api.Verdict) *api.Report {
		t.Helper()
		report, err := d.Client.Wait(t.Context(), id)
		harness.Must(t, err)
		if report.Verdict != want {
			t.Fatalf("got %+v, want %s", report, want)
		}
		return report
	}
	asked := []api.Limits{{}, {CPU: api.Duration(3 * time.Second), Memory: 128 * api.MiB}}
	var want []api.Limits
	for _, limits := range asked {
		want = append(want, wait(submit(hungry("first", limits)), api.VerdictAccepted).Limits)
	}
	cores := d.Status(t).Cores.Total
	for _, change := range []string{"reload", "restart"} {
		held, _ := d.Hold(t, d.Load(t, "pause", api.Limits{CPUs: min(cores, 64)}))
		// Two submissions for each core begin at once, and only those after them wait.
		var ids []string
		for i := range 2*cores + len(asked) {
			ids = append(ids, submit(hungry(change, asked[i%len(asked)])))
		}
		if change == "reload" {
			m.reload(d, stingy)
			held.Disconnect()
		} else {
			large := submit(hungry(change, api.Limits{Memory: 600 * api.MiB}))
			harness.Must(t, d.Kill())
			m.configure(stingy + "[queue]\nmemory = \"512MiB\"\n")
			harness.Must(t, d.Restart())
			wantText(t, wait(large, api.VerdictInternalError).Message, "promised", "512")
		}
		for i, id := range ids {
			if got := wait(id, api.VerdictAccepted).Limits; got != want[i%len(asked)] {
				t.Errorf("after a %s the limits are %+v, want %+v", change, got, want[i%len(asked)])
			}
		}
		wait(submit(hungry("new", api.Limits{})), api.VerdictCompileError)
		if change == "reload" {
			m.reload(d, "")
		}
	}
}
