package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

func TestSubmissionsAreListedShownCancelledAndErased(t *testing.T) {
	const tenant = "a team&more"
	c := client.New("")
	defer c.Close()
	python := func(source string) api.Submission {
		return api.Submission{Tenant: tenant, Language: "python", Files: map[string]api.Source{"a.py": api.Text(source)},
			Problem: api.Problem{Tests: []api.Test{{Input: api.Text(""), Answer: api.Text("5")}}}}
	}
	done, err := c.Judge(t.Context(), python("print(5)"))
	check(t, err)
	asleep, err := c.Submit(t.Context(), python("import time; time.sleep(600)"))
	check(t, err)
	says := func(want exitStatus, args ...string) string {
		t.Helper()
		stdout, stderr := expect(t, want, ctl(t, "", append([]string{"submissions"}, args...)...))
		return stdout + stderr
	}
	count := func(args ...string) int {
		t.Helper()
		var list api.SubmissionList
		stdout, _ := expect(t, exitOK, ctl(t, "", append([]string{"submissions", "list", "--json", "--tenant", tenant}, args...)...))
		check(t, json.Unmarshal([]byte(stdout), &list))
		return len(list.Submissions)
	}

	contains(t, says(exitOK, "show", asleep.ID), "0 of 1 test decided")
	contains(t, says(exitOK, "cancel", asleep.ID), "is cancelled")
	contains(t, says(exitNotOK, "cancel", done.ID), "done already: accepted")
	contains(t, says(exitOK, "list", "--tenant", tenant), done.ID, "accepted", asleep.ID, "cancelled")
	contains(t, says(exitOK, "show", done.ID), tenant, string(api.Text("print(5)").Digest()), "solution: python", "1 of 1")
	contains(t, says(exitOK, "show", "--json", done.ID), `"problem_hash"`)
	if recent, old, first := count("--since", "1h"), count("--until", "2001-02-03"), count("--limit", "1"); recent != 2 || old != 0 || first != 1 {
		t.Errorf("%d recent, %d old, and %d with a limit of 1", recent, old, first)
	}

	contains(t, says(exitUsage, "list", "--since", "yesterday"), "is not a time")
	contains(t, says(exitUsage, "lsit"), "unknown command")
	contains(t, says(exitUsage, "erase", "--yes"), "--tenant")
	contains(t, says(exitUsage, "erase", "--tenant", tenant), "--yes")
	contains(t, says(exitOK, "erase", "--tenant", tenant, "--yes"), "erased 2 submissions")
	contains(t, says(exitUsage, "show", done.ID), done.ID)
}

func TestJudgeOutlivesAKilledDaemon(t *testing.T) {
	state, err := os.MkdirTemp("", "restart-") // t.TempDir is too long for a socket
	check(t, err)
	defer func() { _ = os.RemoveAll(state) }()
	binary, err := privatetest.Binary("sandboxd") // Built once, so that the outage is short.
	check(t, err)
	daemon, err := private.Start(t.Context(), private.Options{Binary: binary, Dir: state})
	check(t, err)
	defer func(first *private.Daemon) { _ = first.Stop() }(daemon)
	dir := t.TempDir()
	check(t, os.Mkdir(filepath.Join(dir, "tests"), 0o700))
	for name, text := range map[string]string{"tests/1.in": "\n", "tests/1.ans": "5\n", "a.py": "import time; time.sleep(1); print(5)"} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	var output strings.Builder
	cmd := ctl(t, dir, "--socket", daemon.Socket(), "judge", "--cpu", "60s", "tests", "a.py")
	cmd.Stdout, cmd.Stderr = &output, &output
	check(t, cmd.Start())

	c := client.New(daemon.Socket())
	defer c.Close()
	count := func() (n int) {
		for _, err := range c.Submissions(t.Context(), client.Filter{}) {
			check(t, err)
			n++
		}
		return n
	}
	for deadline := time.Now().Add(2 * time.Minute); count() == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("nothing was submitted")
		}
	}
	check(t, daemon.Kill())
	daemon, err = private.Start(t.Context(), private.Options{Binary: binary, Dir: state})
	check(t, err)
	defer func() { check(t, daemon.Stop()) }()
	if err := cmd.Wait(); err != nil || count() != 1 {
		t.Errorf("%v, with %d submissions: %s", err, count(), &output)
	}
	contains(t, output.String(), "the daemon has gone away", "accepted: 1 of 1")
}
