package pinned

import (
	"fmt"
	"slices"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestRunsAndPipelinesSeeTheirImage(t *testing.T) {
	d := harness.Start(t, "")
	a, b := importImage(t, d, "A", "", "a"), importImage(t, d, "B", "")
	if r := d.Run(t, api.Run{Argv: []string{"say"}, Image: "a"}); r.Stdout.String() != "A\n" || r.Image != a {
		t.Errorf("in %s: %s", r.Image, harness.Describe(r))
	}
	if r := d.Run(t, api.Run{Argv: []string{"/bin/sh"}, Image: "a"}); !r.ExecFailed {
		t.Errorf("the host's shell is in the image: %s", harness.Describe(r))
	}
	both, err := d.Client.RunPipeline(t.Context(), api.Pipeline{Runs: []api.Run{
		harness.Patient(api.Run{Argv: []string{"say"}, Image: string(b)}), harness.Patient(api.Run{Argv: []string{"cat"}}),
	}, Pipes: []api.Pipe{{From: api.Endpoint{FD: 1}, To: api.Endpoint{Run: 1}}}})
	harness.Must(t, err)
	if r := both.Results; r[1].Stdout.String() != "B\n" || r[0].Image != b || r[1].Image != "" {
		t.Errorf("got %+v", r)
	}
	_, err = d.Client.Run(t.Context(), api.Run{Argv: []string{"say"}, Image: "none"})
	wantRefusal(t, err, api.CodeNotFound, "image", "none")
	_, err = d.Client.RunPipeline(t.Context(), api.Pipeline{Runs: []api.Run{{Argv: []string{"say"}}, {Argv: []string{"say"}, Image: "none"}}})
	wantRefusal(t, err, api.CodeNotFound, "runs[1].image", "none")
}

func TestBoxesAreReadyForAnImageInUseUntilItIsRemoved(t *testing.T) {
	d := harness.Start(t, "[boxes]\nready = 2\n")
	wantReady := func(want int) {
		t.Helper()
		harness.Eventually(t, func() error {
			if boxes := d.Status(t).Boxes; boxes.Ready != want || boxes.Active != 0 {
				return fmt.Errorf("%+v, want %d ready", boxes, want)
			}
			return nil
		})
	}
	host := 2 * len(d.Status(t).Seccomp)
	image := importImage(t, d, "A", "")
	wantReady(host)
	d.WantLines(t, api.Run{Argv: []string{"say"}, Image: string(image)}, "A")
	wantReady(host + 2)
	harness.Must(t, remove(t, d, image))
	wantReady(host)
}

func remove(t *testing.T, d *harness.Daemon, image api.ImageDigest) error {
	return d.Client.RemoveImage(t.Context(), string(image), false)
}

func TestAProblemsImageHoldsAllItsPrograms(t *testing.T) {
	d := harness.Start(t, "")
	a := importImage(t, d, "A", sayDefinition, "contest")
	s := submission("say", "contest", "")
	s.Problem.Checker = api.Checker{Kind: api.CheckerKattis, Program: api.Program{Language: "say", Files: s.Files}}
	record := accepted(t, d, s)
	if record.Report.Image != a || len(record.Environment.Toolchains) != 2 {
		t.Fatalf("got %+v", record)
	}
	for _, used := range record.Environment.Toolchains {
		if used.Image != a || used.Version != "A" || used.BinaryHash != "" {
			t.Errorf("got %+v", used)
		}
	}
	if !accepted(t, d, s).Report.CompileCached {
		t.Error("the same image built again")
	}
	b := importImage(t, d, "B", sayDefinition, "contest")
	if r := accepted(t, d, submission("say", "contest", "B")).Report; r.CompileCached || r.Image != b || r.Compile.Stdout.String() != "B\n" {
		t.Errorf("after the tag moved: %+v", r)
	}
	if remove(t, d, a) == nil {
		t.Error("an image that a record needs was removed")
	}

	languages, err := d.Client.ImageLanguages(t.Context(), "contest")
	harness.Must(t, err)
	languages = slices.DeleteFunc(languages, func(l api.Language) bool { return !l.Available })
	if len(languages) != 1 || languages[0].ID != "say" || languages[0].Version != "B" || languages[0].Image != b {
		t.Errorf("got %+v", languages)
	}
	_, err = d.Client.Submit(t.Context(), submission("c", "contest", ""))
	wantRefusal(t, err, api.CodeInvalidRequest, "language", "not found in the image")
	_, err = d.Client.Submit(t.Context(), submission("say", "none", ""))
	wantRefusal(t, err, api.CodeNotFound, "problem.image", "none")
	_, err = d.Client.Submit(t.Context(), submission("say", string(importImage(t, d, "C", "name = 1")), ""))
	wantRefusal(t, err, api.CodeInvalidRequest, "problem.image", "/etc/sandboxd/languages.d/say.toml")
}

func TestTwoVersionsServeSideBySide(t *testing.T) {
	d := startWith(t, map[string]string{"say1": "image = 'one'" + sayDefinition, "say2": "image = 'two'" + sayDefinition})
	_, err := d.Client.Submit(t.Context(), submission("say1", "", "A"))
	wantRefusal(t, err, api.CodeNotFound, "language", "one")
	one, two := importImage(t, d, "A", "", "one"), importImage(t, d, "B", "", "two")
	for _, c := range []struct {
		language, problem, word string
		want                    api.ImageDigest
	}{{"say1", "", "A", one}, {"say2", "", "B", two}, {"say1", "two", "B", two}} {
		if got := accepted(t, d, submission(c.language, c.problem, c.word)).Report.Image; got != c.want {
			t.Errorf("%+v ran in %s", c, got)
		}
	}
}

func TestQueuedWorkKeepsItsImageAcrossARestart(t *testing.T) {
	d := startWith(t, map[string]string{"say": "image = 'contest'" + sayDefinition})
	a := importImage(t, d, "A", "", "contest")
	d.Hold(t, d.Load(t, "pause", api.Limits{CPUs: d.Status(t).Cores.Total}))
	var ids []string
	send := func(image string) string {
		report, err := d.Client.Submit(t.Context(), submission("say", image, "A"), client.WithIdempotencyKey("key"+image))
		harness.Must(t, err)
		if report.Image != a || report.State != api.StateQueued {
			t.Fatalf("got %+v", report)
		}
		return report.ID
	}
	ids = append(ids, send(""), send("contest"))
	importImage(t, d, "B", "", "contest")
	if send("contest") != ids[1] {
		t.Error("a repeat became a new submission once the tag had moved")
	}
	if d.Client.RemoveImage(t.Context(), string(a), true) == nil {
		t.Fatal("the image of queued work was removed")
	}
	harness.Must(t, d.Kill())
	harness.Must(t, d.Restart())
	for _, id := range ids {
		report, err := d.Client.Wait(t.Context(), id)
		harness.Must(t, err)
		if report.Verdict != api.VerdictAccepted || report.Image != a {
			t.Errorf("got %+v", report)
		}
	}
	harness.Must(t, d.Client.RemoveImage(t.Context(), string(a), true))
}

func TestExecutionsAndSingleRunsSeeTheirImage(t *testing.T) {
	d := startWith(t, map[string]string{"say1": "image = 'one'" + sayDefinition})
	one, two := importImage(t, d, "A", "", "one"), importImage(t, d, "B", sayDefinition, "two")
	for _, c := range []struct {
		language, image, word string
		want                  api.ImageDigest
	}{{"say1", "", "A\n", one}, {"say", "two", "B\n", two}} {
		s := submission(c.language, "", "")
		ran, err := d.Client.Execute(t.Context(), api.Execution{Language: c.language, Image: c.image, Files: s.Files, Limits: s.Problem.Limits})
		harness.Must(t, err)
		if ran.Run.Stdout.String() != c.word || ran.Run.Image != c.want {
			t.Errorf("%+v: %s", c, harness.Describe(*ran.Run))
		}
		s.Image, s.Problem, s.Run = c.image, api.Problem{}, &api.SingleRun{Answer: api.Text(c.word), Limits: s.Problem.Limits}
		if got := accepted(t, d, s).Report.Image; got != c.want {
			t.Errorf("%+v ran in %s", c, got)
		}
	}
}
