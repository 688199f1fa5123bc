// Package languages_test judges real programs in each language.
//
// testdata/ID holds the programs of one language, each a file or a folder of
// files. A program's name begins with the verdict that it must get, as in
// accepted.c or accepted_recursion.c. The input is "2 3\n", the answer "5\n".
//
// SANDBOXD_TEST_LANGUAGES is "all" or a list of ids, parted by commas or spaces.
package languages_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// shared serves the tests that need no configuration.
var shared *harness.Daemon

func TestMain(m *testing.M) { os.Exit(harness.Share(m, &shared)) }

// onHost leaves out of the emulated guest what does not depend on the kernel.
func onHost(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
}

// sum is a submission to the problem that every test uses.
func sum(language string, files map[string]api.Source) api.Submission {
	return api.Submission{Language: language, Files: files, Problem: api.Problem{
		Limits: api.Limits{CPU: api.Duration(10 * time.Second), Wall: api.Duration(time.Minute), Memory: 256 * api.MiB},
		Tests:  []api.Test{{Name: "1", Input: api.Text("2 3\n"), Answer: api.Text("5\n")}},
	}}
}

func one(name, text string) map[string]api.Source { return map[string]api.Source{name: api.Text(text)} }

func judge(t testing.TB, d *harness.Daemon, s api.Submission, want api.Verdict) *api.Report {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	report, err := d.Client.Judge(ctx, s)
	harness.Must(t, err)
	if report.Verdict == want {
		return report
	}
	if report.Compile != nil {
		t.Logf("compile: %s", harness.Describe(*report.Compile))
	}
	for _, test := range report.Tests {
		t.Logf("test: %s, %+v\nstdout: %v\nstderr: %v", test.Message, test.Usage, test.Stdout, test.Stderr)
	}
	t.Fatalf("the verdict is %s (%s), want %s", report.Verdict, report.Message, want)
	return nil
}

func listed(t *testing.T, d *harness.Daemon) map[string]api.Language {
	t.Helper()
	list, err := d.Client.Languages(t.Context())
	harness.Must(t, err)
	byID := map[string]api.Language{}
	for _, l := range list {
		byID[l.ID] = l
	}
	return byID
}
