package replay_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// where is a language whose programs print the word of their root and that of their definition.
// On the host its tool is the shell.
func where(defined, image string) string {
	return fmt.Sprintf(`name = "Where"
extensions = [".where"]
image = %q
tools.sh = ["sh"]
version = {argv = ["{sh}", "-c", "echo 1"], pattern = '(\S+)'}
run = {argv = ["{sh}", "{main}"], env = {DEFINED = %q}}
`, image, defined)
}

// fakeShell is all that an image has. It acts as the scripts below do.
const fakeShell = `#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
	char want[64] = "", mine[64];
	snprintf(mine, sizeof mine, "%s-%%s", getenv("DEFINED"));
	if (argc < 5) return puts(mine) < 0;
	return fscanf(fopen(argv[3], "r"), "%%63s", want) == 1 && !strcmp(want, mine) ? 42 : 43;
}`

var (
	says = map[string]api.Source{"main.where": api.Text(`echo "host-$DEFINED"`)}
	// checks is a checker that accepts if the answer says where the checker itself runs.
	checks = map[string]api.Source{"main.where": api.Text(`[ "$(cat "$2")" = "host-$DEFINED" ] && exit 42; exit 43`)}
)

// host is a daemon whose drop-in for the language can change.
type host struct {
	*harness.Daemon
	languages string
}

func startHost(t *testing.T, defaultImage string) host {
	h := host{languages: t.TempDir()}
	h.write(t, where("dropin", defaultImage))
	h.Daemon = harness.Start(t, h.config(""))
	for _, tag := range []string{"a", "b"} {
		path, err := harness.Compile(fmt.Sprintf(fakeShell, tag))
		harness.Must(t, err)
		shell, err := os.ReadFile(path)
		harness.Must(t, err)
		var stream bytes.Buffer
		w := tar.NewWriter(&stream)
		for name, content := range map[string]string{"bin/sh": string(shell), "etc/sandboxd/languages.d/where.toml": where("own", "")} {
			harness.Must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}))
			_, err := w.Write([]byte(content))
			harness.Must(t, err)
		}
		harness.Must(t, w.Close())
		_, err = h.Client.ImportImage(t.Context(), &stream, tag)
		harness.Must(t, err)
	}
	return h
}

func (h host) config(rest string) string {
	return fmt.Sprintf("[languages]\ndir = %q\n%s", h.languages, rest)
}

func (h host) write(t *testing.T, definition string) {
	harness.Must(t, os.WriteFile(filepath.Join(h.languages, "where.toml"), []byte(definition), 0o600))
}

func (h host) judge(t *testing.T, s api.Submission, want api.Verdict) string {
	t.Helper()
	report, err := h.Client.Judge(t.Context(), s)
	harness.Must(t, err)
	if report.Verdict != want {
		t.Fatalf("got %+v, want %s", report, want)
	}
	return report.ID
}

// repeats replays a submission from its record and from a bundle.
func (h host) repeats(t *testing.T, id string, want ...string) {
	t.Helper()
	bundle := filepath.Join(t.TempDir(), "bundle.zip")
	ctl(t, h.Daemon, 0, []string{"replay", id, "--export", bundle})
	for _, from := range []string{id, bundle} {
		ctl(t, h.Daemon, 0, []string{"replay", from}, append(want, "the verdicts agree")...)
	}
}

func checked(answer string, checker api.Program) api.Problem {
	return api.Problem{
		Limits: api.Limits{CPU: 10e9}, Tests: []api.Test{{Input: api.Text(""), Answer: api.Text(answer)}},
		Checker: api.Checker{Kind: api.CheckerKattis, Program: checker},
	}
}

func TestJudgingAgainKeepsTheRootAndTheDefinitionWhenTheDefaultImageChanges(t *testing.T) {
	for _, c := range []struct{ name, before, after, own, problem, says string }{
		{name: "from the host to an image", after: "b", says: "host-dropin"},
		{name: "from one image to another", before: "a", after: "b", says: "a-dropin"},
		{name: "from an image to the host", before: "a", says: "a-dropin"},
		{name: "a program's own image", after: "b", own: "a", says: "a-own"},
		{name: "a problem's image", before: "a", after: "b", problem: "a", says: "a-own"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := startHost(t, c.before)
			plain, withChecker := checked(c.says, api.Program{}), checked(c.says, api.Program{Language: "where", Files: checks, Image: c.own})
			plain.Checker, plain.Image, withChecker.Image = api.Checker{}, c.problem, c.problem
			submissions := []api.Submission{{Problem: plain}, {Problem: withChecker}}
			if c.problem == "" {
				submissions = append(submissions, api.Submission{Run: &api.SingleRun{Answer: api.Text(c.says)}})
			}
			var ids []string
			for _, s := range submissions {
				s.Language, s.Files, s.Image = "where", says, c.own
				ids = append(ids, h.judge(t, s, api.VerdictAccepted))
			}
			h.write(t, where("dropin", c.after))
			h.Reconfigure(t, h.config(""))

			for i, id := range ids {
				h.repeats(t, id)
				if submissions[i].Run != nil {
					continue
				}
				corrected := submissions[i].Problem
				corrected.Image, corrected.Checker.Image = "", ""
				again, err := h.Client.Replay(t.Context(), id, api.ReplayRequest{Problem: &corrected})
				harness.Must(t, err)
				comparison, err := h.Client.Comparison(t.Context(), again.ID)
				harness.Must(t, err)
				if !comparison.Agree || slices.ContainsFunc(comparison.Changes, func(c api.Change) bool { return strings.HasSuffix(c.What, ".image") }) {
					t.Errorf("rejudging submission %d gives %+v", i, comparison)
				}
			}
			if c.own == "" && c.problem == "" {
				h.judge(t, api.Submission{Language: "where", Files: says, Problem: plain}, api.VerdictWrongAnswer)
			}
		})
	}
}

func TestARecordThatNamesNoDefinitionIsKnownByItsIdentity(t *testing.T) {
	h := startHost(t, "")
	id := h.judge(t, api.Submission{Language: "where", Files: says, Image: "a", Run: &api.SingleRun{Answer: api.Text("a-own")}}, api.VerdictAccepted)
	bundle := filepath.Join(t.TempDir(), "bundle.zip")
	ctl(t, h.Daemon, 0, []string{"replay", id, "--export", bundle})
	h.write(t, where("dropin", "b"))
	h.Reconfigure(t, h.config(""))
	ctl(t, h.Daemon, 0, []string{"replay", edited(t, bundle, `,"definition":"image"`, "")}, "the environment is the same")
}

func TestQueuedWorkStaysOnTheHostWhenItsLanguageGetsAnImage(t *testing.T) {
	h := startHost(t, "")
	slow := map[string]api.Source{"main.where": api.Text(`sleep 1; echo "host-$DEFINED"`)}
	queued, err := h.Client.Submit(t.Context(), api.Submission{Language: "where", Files: slow, Problem: checked("host-dropin", api.Program{Language: "where", Files: checks})})
	harness.Must(t, err)
	harness.Must(t, h.Kill())
	h.write(t, where("dropin", "b"))
	harness.Must(t, h.Restart())
	report, err := h.Client.Wait(t.Context(), queued.ID)
	harness.Must(t, err)
	if report.Verdict != api.VerdictAccepted || report.Image != "" {
		t.Errorf("got %+v", report)
	}
}

// needsStack accepts, as a checker, if its stack is 32 MiB. As a solution it prints the size.
var needsStack = map[string]api.Source{"main.where": api.Text(`[ $# = 0 ] && ulimit -s && exit; [ "$(ulimit -s)" = 32768 ] && exit 42; exit 43`)}

func TestAReplayKeepsTheLimitsOfACheckerAndOfASingleRun(t *testing.T) {
	h := startHost(t, "")
	h.Reconfigure(t, h.config("[limits.default]\nstack = \"32MiB\"\n"))
	submissions := []api.Submission{
		{Language: "where", Files: says, Problem: checked("", api.Program{Language: "where", Files: needsStack})},
		{Language: "where", Files: needsStack, Run: &api.SingleRun{Answer: api.Text("32768")}},
	}
	ids := []string{h.judge(t, submissions[0], api.VerdictAccepted), h.judge(t, submissions[1], api.VerdictAccepted)}

	h.write(t, strings.Replace(where("dropin", ""), "run = {", "run = {time_factor = 2, ", 1))
	h.Reconfigure(t, h.config("[limits.default]\nstack = \"16MiB\"\nprocesses = 7\n"))
	for i, id := range ids {
		h.judge(t, submissions[i], api.VerdictWrongAnswer)
		h.repeats(t, id)
		if out := ctl(t, h.Daemon, 0, []string{"replay", id}); strings.Contains(out, "limits.") {
			t.Errorf("a limit has changed:\n%s", out)
		}
	}

	// The operator's maximum still binds, and the comparison says so.
	h.Reconfigure(t, h.config("[limits.max]\nmemory = \"512MiB\"\n"))
	h.repeats(t, ids[0], "changed: checker.limits.memory_bytes")
	h.Reconfigure(t, h.config("[limits.max]\nstack = \"16MiB\"\n"))
	ctl(t, h.Daemon, 2, []string{"replay", ids[1]}, "can no longer be had")
}
