// Package units_test grades unit tests with the real frameworks.
package units_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

var shared *harness.Daemon

func TestMain(m *testing.M) { os.Exit(harness.Share(m, &shared)) }

// files takes names and texts in pairs.
func files(pairs ...string) map[string]api.Source {
	sources := map[string]api.Source{}
	for i := 0; i < len(pairs); i += 2 {
		sources[pairs[i]] = api.Text(pairs[i+1])
	}
	return sources
}

// assignment has one visible suite, with a test for each of the names.
func assignment(language string, u api.UnitTests, tests map[string]api.Source, names ...string) api.Submission {
	u.Suites = []api.Suite{{Name: "visible", Files: tests}}
	s := api.Submission{Language: language, Problem: api.Problem{
		UnitTests: &u, Limits: api.Limits{Memory: 512 * api.MiB, Wall: api.Duration(5 * time.Minute)},
	}}
	for _, name := range names {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{Name: name, Suite: "visible"})
	}
	return s
}

// grade judges the student's files, and checks the tests' verdicts, which spaces separate.
func grade(t *testing.T, s api.Submission, want string, student ...string) *api.Report {
	t.Helper()
	s.Files = files(student...)
	report, err := shared.Client.Judge(t.Context(), s)
	harness.Must(t, err)
	var got []string
	for _, test := range report.Tests {
		got = append(got, string(test.Verdict))
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("want %s, got %s: %s", want, got, text(report))
	}
	return report
}

func text(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func wantIn(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("there is no %q in %s", part, got)
		}
	}
}
