// Package judging_test judges whole submissions through real daemons.
package judging_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// shared serves the tests that neither stop a daemon nor fill its queue.
var shared *harness.Daemon

func TestMain(m *testing.M) { os.Exit(harness.Share(m, &shared)) }

// obedient does what its input says, and otherwise repeats it. It includes no
// header, which would be slow to compile in an emulated guest.
const obedient = `
long read(int, void *, unsigned long), write(int, const void *, unsigned long);
int pause(void), getuid(void), dprintf(int, const char *, ...);
int main(void) {
	char in[256];
	long n = read(0, in, sizeof in);
	if (in[0] == 'H') pause();
	if (in[0] == 'U') return dprintf(1, "%d", getuid()) < 0;
	if (write(1, in, n) != n || write(2, in, n) != n) return 1;
	return in[0] == 'X' ? 42 : 0;
}`

func pair(input, answer string) api.Test {
	return api.Test{Input: api.Text(input), Answer: api.Text(answer)}
}
func passing() api.Test  { return pair("ok", "ok") }
func wrong() api.Test    { return pair("ok", "other") }
func crashing() api.Test { return pair("X", "X") }
func hanging() api.Test  { return pair("H", "H") }

func in(group string, test api.Test) api.Test {
	test.Group = group
	return test
}

// submission has a wall limit that outlasts every wait, so a hanging test must be stopped.
func submission(tests ...api.Test) api.Submission {
	return api.Submission{
		Language: "c", Files: map[string]api.Source{"main.c": api.Text(obedient)},
		Problem: api.Problem{Tests: tests, Limits: api.Limits{Wall: api.Duration(20 * time.Minute)}},
	}
}

func judge(t *testing.T, s api.Submission) *api.Report {
	t.Helper()
	report, err := shared.Client.Judge(patient(t), s)
	harness.Must(t, err)
	return report
}

func submit(t *testing.T, d *harness.Daemon, s api.Submission) *api.Report {
	t.Helper()
	report, err := d.Client.Submit(t.Context(), s)
	harness.Must(t, err)
	return report
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	harness.Must(t, err)
	return string(text)
}

// want checks the final verdict, and those of the tests, separated by spaces.
func want(t *testing.T, report *api.Report, verdict api.Verdict, tests string) {
	t.Helper()
	var got []string
	for _, test := range report.Tests {
		got = append(got, string(test.Verdict))
		if test.Verdict == api.VerdictSkipped && test.Usage != (api.Usage{}) {
			t.Errorf("the skipped test %s has usage", test.Name)
		}
	}
	if report.State != api.StateDone || report.Verdict != verdict || strings.Join(got, " ") != tests {
		t.Fatalf("want %s with %s, got %s", verdict, tests, encode(t, report))
	}
}

func wantIdle(t *testing.T, d *harness.Daemon) {
	t.Helper()
	harness.Eventually(t, func() error {
		if s := d.Status(t); s.Cores.Busy+s.Queue.Waiting+s.Boxes.Active+s.Boxes.LeasedUIDs > 0 {
			return fmt.Errorf("the daemon is not idle: %+v %+v %+v", s.Cores, s.Queue, s.Boxes)
		}
		return nil
	})
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 4*harness.Patience())
	t.Cleanup(cancel)
	return ctx
}
