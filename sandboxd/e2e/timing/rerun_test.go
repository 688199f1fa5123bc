package timing_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const limit = api.Duration(60 * time.Millisecond)

// burner reads a CPU time in milliseconds, uses it up, and prints and exits with what follows.
// A negative time is used up only on the toss of a coin. It sleeps first, so that it always
// has a voluntary switch to be counted.
const burner = `
#include <stdio.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>
int main(void) {
	int ms, word, code;
	unsigned char coin;
	if (scanf("%d %d %d", &ms, &word, &code) != 3 || getrandom(&coin, 1, 0) != 1) return 99;
	usleep(1000);
	if (ms < 0) ms = coin & 1 ? -ms : 0;
	for (clock_t start = clock(); clock() - start < ms * 1000L;) {}
	printf("%d\n", word);
	return code;
}`

// referee accepts the word 1, and takes the word 2 as a call for a slow second pass.
// With TALK it is an interactor, and first passes the input on.
const referee = `
#include <stdio.h>
int main(int argc, char **argv) {
	char text[4096];
	int word;
#ifdef TALK
	puts(fgets(text, sizeof text, fopen(argv[1], "r")));
	fflush(stdout);
#endif
	if (scanf("%d", &word) != 1 || word < 1) return 43;
	snprintf(text, sizeof text, "%s/nextpass.in", argv[3]);
	if (word == 2) fputs("70 1 0", fopen(text, "w"));
	return 42;
}`

func program(source string) api.Program {
	return api.Program{Language: "c", Files: map[string]api.Source{"main.c": api.Text(source)}}
}

func submission(attempts int, inputs ...string) api.Submission {
	s := api.Submission{Language: "c", Files: program(burner).Files, Problem: api.Problem{
		Limits: api.Limits{CPU: limit, Wall: api.Duration(time.Minute)},
		Rerun:  &api.Rerun{Margin: 1, Attempts: attempts},
	}}
	for _, input := range inputs {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{Input: api.Text(input), Answer: api.Text("1")})
	}
	return s
}

func judge(t *testing.T, d *harness.Daemon, s api.Submission) *api.Report {
	t.Helper()
	report, err := d.Client.Judge(t.Context(), s)
	harness.Must(t, err)
	return report
}

func want(t *testing.T, got api.TestResult, verdict api.Verdict, attempts int) {
	t.Helper()
	if got.Verdict != verdict || len(got.Attempts) != attempts {
		t.Fatalf("want %s with %d attempts, got %+v", verdict, attempts, got)
	}
	for _, attempt := range got.Attempts {
		if attempt.Usage.CPU < got.Usage.CPU || (attempt.Usage.CPU > limit) != (attempt.Status == api.StatusTimeLimit) {
			t.Errorf("the attempt %+v does not fit %+v", attempt, got)
		}
	}
}

func TestReruns(t *testing.T) {
	if harness.Guest() {
		t.Skip("runs on the host: an emulated CPU cannot land within a margin")
	}
	d := harness.Start(t, "")

	t.Run("are for near misses only, and are recorded", func(t *testing.T) {
		s := submission(2, "0 1 0", "0 0 0", "70 1 0", "70 0 3", "9000 1 0", "70 1 0")
		s.Problem.Tests[5].Hidden = true
		report := judge(t, d, s)
		want(t, report.Tests[0], api.VerdictAccepted, 0)
		want(t, report.Tests[1], api.VerdictWrongAnswer, 0)
		want(t, report.Tests[2], api.VerdictTimeLimit, 2)
		want(t, report.Tests[3], api.VerdictTimeLimit, 2)
		want(t, report.Tests[4], api.VerdictTimeLimit, 0)
		want(t, report.Tests[5], api.VerdictTimeLimit, 2)
		if report.Limits.CPU != limit || report.Tests[2].Attempts[0].Usage.VoluntarySwitches == 0 {
			t.Errorf("got %+v", report)
		}
		hidden := report.Tests[5]
		for _, u := range []api.Usage{hidden.Usage, hidden.Attempts[0].Usage, hidden.Attempts[1].Usage} {
			if u.VoluntarySwitches+u.InvoluntarySwitches != 0 {
				t.Errorf("a hidden test shows %+v", u)
			}
		}
		record, err := d.Client.Record(t.Context(), report.ID)
		harness.Must(t, err)
		if !reflect.DeepEqual(record.Report.Tests, report.Tests) {
			t.Errorf("the record has %+v", record.Report.Tests)
		}
	})

	t.Run("can save a test", func(t *testing.T) {
		// Each test is saved about every other time, so 30 tries all fail once in a billion.
		for range 30 {
			got := judge(t, d, submission(api.MaxRerunAttempts, "-70 1 0")).Tests[0]
			if n := len(got.Attempts); n > 0 && slices.ContainsFunc(got.Attempts, func(a api.Attempt) bool { return a.Status == api.StatusOK }) {
				want(t, got, api.VerdictAccepted, n)
				return
			}
		}
		t.Error("no test was saved")
	})

	t.Run("repeat every pass", func(t *testing.T) {
		s := submission(2, "0 2 0")
		s.Problem.MaxPasses, s.Problem.Checker = 2, api.Checker{Kind: api.CheckerKattis, Program: program(referee)}
		want(t, judge(t, d, s).Tests[0], api.VerdictTimeLimit, 2)
	})

	t.Run("repeat an interaction", func(t *testing.T) {
		s := submission(2, "0 1 0", "70 1 0", "70 0 0", "0 0 0", "9000 1 0")
		s.Problem.Interactor = &api.Interactor{Kind: api.CheckerKattis, Program: program("#define TALK" + referee)}
		tests := judge(t, d, s).Tests
		want(t, tests[0], api.VerdictAccepted, 0)
		want(t, tests[1], api.VerdictTimeLimit, 2)
		want(t, tests[2], api.VerdictTimeLimit, 0)
		want(t, tests[3], api.VerdictWrongAnswer, 0)
		want(t, tests[4], api.VerdictTimeLimit, 0)
	})
}
