package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

const (
	examples    = "../../../examples/problems"
	echoProgram = "print(input())\n"
)

// tree writes files, given as names and contents in turn, to a new folder.
func tree(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte(files[i+1]), 0o644))
	}
	return dir
}

// echoProblem is a package without a time limit, with more files added.
func echoProblem(t *testing.T, files ...string) string {
	return tree(t, append([]string{
		"problem.yaml", "name: Echo\n",
		"data/sample/1.in", "open\n", "data/sample/1.ans", "open\n",
		"data/secret/1.in", "sesame\n", "data/secret/1.ans", "sesame\n",
	}, files...)...)
}

func TestJudgeShowsGroupsAndPartialScores(t *testing.T) {
	text, _ := expect(t, exitOK, ctl(t, examples, "judge", "balance", "balance/submissions/partially_accepted/binary.py"))
	contains(t, text, "accepted 50%", "20/40", "30/60", "score 50/100")
}

func TestSecretTestsStaySecretUnlessAskedFor(t *testing.T) {
	dir := echoProblem(t, "a.py", "print('\\x1b[2J')\n")
	text, _ := expect(t, exitNotOK, ctl(t, dir, "judge", "--cpu", "5s", ".", "a.py"))
	contains(t, text, "line 1, token 1", `expected  "open"`)
	if strings.Contains(text, "sesame") || strings.Contains(text, "\x1b") {
		t.Errorf("got %q", text)
	}
	dir = echoProblem(t, "a.py", "print('open')\n")
	text, _ = expect(t, exitNotOK, ctl(t, dir, "judge", "--cpu", "5s", ".", "a.py"))
	if strings.Contains(text, "sesame") {
		t.Errorf("got %q", text)
	}
	text, _ = expect(t, exitNotOK, ctl(t, dir, "judge", "--cpu", "5s", "--show-secret", ".", "a.py"))
	contains(t, text, `expected  "sesame"`)
}

func TestSeveralSourcesAreOneSubmission(t *testing.T) {
	dir := tree(t, "t/1.in", "1\n", "t/1.out", "2\n", "t/2.in", "1\n", "t/2.out", "1\n", "b.py", "import a\n"+echoProgram, "a.py", "")
	data, _ := expect(t, exitNotOK, ctl(t, dir, "judge", "--json", "--stop-on-failure", "--memory", "99MiB",
		"--language", "python", "--main", "b.py", "t", "a.py", "b.py"))
	var report api.Report
	check(t, json.Unmarshal([]byte(data), &report))
	if len(report.Tests) != 2 || report.Tests[0].Difference == nil || report.Tests[0].Difference.Got != "1" ||
		report.Tests[1].Verdict != api.VerdictSkipped || report.Limits.Memory/(99*api.MiB) != 1 {
		t.Errorf("got %s", data)
	}
}

func TestJudgeShowsTheCompilersDiagnostics(t *testing.T) {
	text, _ := expect(t, exitNotOK, ctl(t, echoProblem(t, "a.c", "int main() { return nowhere; }"), "judge", "--cpu", "1s", ".", "a.c"))
	contains(t, text, "compile_error", "nowhere")
}

func TestATranscriptShowsBothSides(t *testing.T) {
	text, _ := expect(t, exitOK, ctl(t, examples, "judge", "--transcript", "leak", "leak/submissions/accepted/halve.py"))
	contains(t, text, "solution   | ? 4", "interactor | dry")
}

func TestABrokenCheckerIsNotTheContestantsFault(t *testing.T) {
	dir := echoProblem(t, "problem.yaml", "validation: custom\n", "output_validators/v/v.py", "exit(1)\n", "a.py", echoProgram)
	text, _ := expect(t, exitUsage, ctl(t, dir, "judge", "--cpu", "5s", ".", "a.py"))
	contains(t, text, "judge_error")
}

func TestJudgeNamesWhatIsWrongWithItsInput(t *testing.T) {
	dir := tree(t, "t/1.in", "1\n", "t/1.ans", "1\n", "a.py", echoProgram)
	for want, args := range map[string][]string{
		"name a problem":     {"t"},
		"nowhere":            {"nowhere", "a.py"},
		"missing.py":         {"t", "missing.py"},
		"klingon":            {"--language", "klingon", "t", "a.py"},
		"not an interactive": {"--transcript", "t", "a.py"},
	} {
		_, stderr := expect(t, exitUsage, ctl(t, dir, append([]string{"judge"}, args...)...))
		contains(t, stderr, want)
	}
}

// interrupted is a real client whose user gives up at the first event.
type interrupted struct {
	*client.Client
	cancel context.CancelFunc
	id     string
}

func (c *interrupted) Events(ctx context.Context, id string) iter.Seq2[api.Event, error] {
	c.id = id
	c.cancel()
	return c.Client.Events(ctx, id)
}

func TestAnInterruptCancelsTheSubmission(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := &interrupted{Client: client.New(""), cancel: cancel}
	defer c.Close()
	_, err := (&app{stderr: io.Discard}).follow(ctx, c, "", api.Submission{
		Language: "python", Files: map[string]api.Source{"a.py": api.Text("while True: pass")},
		Problem: api.Problem{Tests: []api.Test{{Input: api.Text(""), Answer: api.Text("")}}},
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	report, err := c.Wait(t.Context(), c.id)
	check(t, err)
	if report.Verdict != api.VerdictCancelled {
		t.Errorf("got %s", report.Verdict)
	}
}

func TestLanguagesListsVersionsAndHowToInstall(t *testing.T) {
	text, _ := expect(t, exitOK, ctl(t, "", "languages"))
	data, _ := expect(t, exitOK, ctl(t, "", "languages", "--json"))
	var list api.LanguageList
	check(t, json.Unmarshal([]byte(data), &list))
	contains(t, data, `"cpp"`)
	for _, l := range list.Languages {
		if contains(t, text, l.ID); l.Available {
			contains(t, text, l.Version)
		} else {
			contains(t, text, l.Install)
		}
	}
}
