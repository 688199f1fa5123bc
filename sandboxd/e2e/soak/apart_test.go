package soak_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// shell builds by running the submitted script, which is the most that a hostile
// source could get a compiler to do. Like Go, it has a warm cache.
const shell = `name = "Shell"
extensions = [".s"]
tools.sh = ["sh"]
version = {argv = ["{sh}", "-c", "echo 1"], pattern = '(1)'}
warm.argv = ["{sh}", "-c", "mkdir -p .warm && echo good >.warm/entry"]
compile.argv = ["{sh}", "{main}", "build"]
run.argv = ["{sh}", "{main}"]
`

func startWithShell(t *testing.T) *harness.Daemon {
	dir := t.TempDir()
	harness.Must(t, os.WriteFile(filepath.Join(dir, "script.toml"), []byte(shell), 0o600))
	return harness.Start(t, fmt.Sprintf("[languages]\ndir = %q\n", dir))
}

func script(building, running string) api.Program {
	text := fmt.Sprintf("if [ \"$1\" = build ]; then %s; else %s; fi", building, running)
	return api.Program{Language: "script", Files: map[string]api.Source{"main.s": api.Text(text)}}
}

func judgeScript(t *testing.T, d *harness.Daemon, solution api.Program, p api.Problem) *api.Report {
	t.Helper()
	p.Limits, p.Tests = roomy(), []api.Test{{Input: api.Text(""), Answer: api.Text("")}}
	r, err := d.Client.Judge(t.Context(), api.Submission{Language: solution.Language, Files: solution.Files, Problem: p})
	harness.Must(t, err)
	if r.Verdict != api.VerdictAccepted {
		t.Fatalf("got %+v", r)
	}
	return r
}

func TestABuildCannotChangeTheWarmCache(t *testing.T) {
	d := startWithShell(t)
	judgeScript(t, d, script("chmod -R u+w .warm; echo bad >.warm/entry; rm -f .warm/entry; echo bad >.warm/entry; echo bad >.warm/new; :", ":"), api.Problem{})
	if got := judgeScript(t, d, script("cat .warm/*", ":"), api.Problem{}).Compile.Stdout.String(); got != "good\n" {
		t.Errorf("the next build found %q", got)
	}
}

func TestSolutionInteractorAndCheckerHaveAUIDEach(t *testing.T) {
	r := judgeScript(t, startWithShell(t), script(":", "id -u"), api.Problem{
		Interactor: &api.Interactor{Kind: api.CheckerTestlib, Program: script(":", `read uid; echo "$uid $(id -u)" >"$2"`)},
		Checker:    api.Checker{Kind: api.CheckerTestlib, Program: script(":", `echo "$(cat "$2") $(id -u)" >&2`)},
	})
	var a, b, c int
	if _, err := fmt.Sscan(r.Tests[0].Message, &a, &b, &c); err != nil || min(a, b, c) == 0 || a == b || b == c || a == c {
		t.Errorf("got the UIDs %q", r.Tests[0].Message)
	}
}
