package reload

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// site is a daemon with a folder of languages and the profile "own".
type site struct {
	*harness.Daemon
	t   *testing.T
	dir string
}

func start(t *testing.T) site {
	// A toolchain may not lie in /tmp, nor below a folder that others can write to.
	dir, err := os.MkdirTemp("/var/lib", "sandboxd-test-")
	harness.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	s := site{t: t, dir: dir}
	s.refuse("mkdir")
	s.Daemon = harness.Start(t, fmt.Sprintf("[boxes]\nready = 2\n[languages]\ndir = %q\n[seccomp.profiles]\nown = %q\n", dir, dir+"/own.json"))
	return s
}

func (s site) write(name, text string) {
	path := filepath.Join(s.dir, name)
	harness.Must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	harness.Must(s.t, harness.WriteExecutable(path, []byte(text), 0o755))
}

// refuse makes the profile fail one call, in both of its forms.
func (s site) refuse(call string) {
	s.write("own.json", fmt.Sprintf(`{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": [%q, "%[1]sat"], "action": "SCMP_ACT_ERRNO"}]}`, call))
}

// define installs a toolchain that no box has seen, and the language "say" that prints word with it.
func (s site) define(word string) {
	s.write(word+"/bin/say", "#!/bin/sh\necho "+word+"\n")
	s.write("say.toml", fmt.Sprintf(`name = "Say"
		extensions = [".say"]
		tools.say = [%q]
		version = {argv = ["{say}"], pattern = '(\S+)'}
		run = {argv = ["sh", "-c", '"$0"; . "$1"', "{say}", "{main}"], seccomp = "own"}`, filepath.Join(s.dir, word, "bin/say")))
}

// reload returns what the daemon logs of the outcome.
func (s site) reload() (line string) {
	s.t.Helper()
	last := func() (found string) {
		for line := range strings.Lines(s.Log()) {
			if strings.Contains(line, "reload") {
				found = line
			}
		}
		return found
	}
	before := last()
	harness.Must(s.t, syscall.Kill(s.PID(), syscall.SIGHUP))
	harness.Eventually(s.t, func() error {
		if line = last(); line == before {
			return errors.New("no reload is logged")
		}
		return nil
	})
	return line
}

// tries prints which of the two calls work.
const tries = "mkdir d 2>/dev/null && echo mkdir; ln -s d l 2>/dev/null && echo symlink; true"

func saying(script string, answers ...string) api.Submission {
	s := api.Submission{Language: "say", Files: map[string]api.Source{"main.say": api.Text(script)}}
	s.Problem.Limits, s.Problem.StopOnFailure = harness.Patient(api.Run{}).Limits, true
	for _, answer := range answers {
		s.Problem.Tests = append(s.Problem.Tests, api.Test{Input: api.Text(""), Answer: api.Text(answer)})
	}
	return s
}

func wantAccepted(t *testing.T) func(*api.Report, error) {
	return func(report *api.Report, err error) {
		t.Helper()
		harness.Must(t, err)
		if report.Verdict != api.VerdictAccepted {
			t.Fatalf("%s: %s %+v", report.Verdict, report.Message, report.Tests)
		}
	}
}

func TestNoBoxThatWasBuiltAheadKeepsAnOldFilter(t *testing.T) {
	s := start(t)
	want := func(works string) {
		t.Helper()
		// Each kind has a stock from its first use, which three runs would go through.
		for _, run := range []api.Run{{}, {Deterministic: true}, {Network: api.NetworkLoopback}} {
			run.Argv, run.Seccomp = []string{"sh", "-c", tries}, "own"
			for range 3 {
				s.WantLines(t, run, works)
			}
		}
	}
	want("symlink")
	s.refuse("symlink")
	s.reload()
	want("mkdir")

	s.write("own.json", "{")
	if line := s.reload(); !strings.Contains(line, "reload failed") || !strings.Contains(line, "own.json") {
		t.Errorf("the log says %s", line)
	}
	want("mkdir")
}

func TestANewWorkspaceGetsTheNewRootAndFilter(t *testing.T) {
	s := start(t)
	s.define("new")
	s.refuse("symlink")
	s.reload()
	ctl, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	w, err := s.Client.CreateWorkspace(t.Context(), api.WorkspaceSpec{Seccomp: "own"})
	harness.Must(t, err)
	output, err := exec.Command(ctl, "--socket", s.Socket(), "workspace", "exec", w.ID, "--", "sh", "-c", s.dir+"/new/bin/say; "+tries).Output()
	if err != nil || string(output) != "new\nmkdir\n" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestALanguageComesChangesAndGoes(t *testing.T) {
	s := start(t)
	for _, word := range []string{"one", "two"} {
		s.define(word)
		s.reload()
		wantAccepted(t)(s.Client.Judge(t.Context(), saying("", word)))
	}
	s.define("three")
	s.write("broken.toml", "nmae = 1\n")
	if line := s.reload(); !strings.Contains(line, "broken.toml:1: nmae") {
		t.Errorf("the log says %s", line)
	}
	wantAccepted(t)(s.Client.Judge(t.Context(), saying("", "two")))
	if definition, err := s.Client.LanguageDefinition(t.Context(), "say", ""); err != nil || !strings.Contains(definition.TOML, "two/bin") {
		t.Errorf("got %+v, %v", definition, err)
	}

	harness.Must(t, errors.Join(os.Remove(s.dir+"/broken.toml"), os.Remove(s.dir+"/say.toml")))
	s.reload()
	if _, err := s.Client.Judge(t.Context(), saying("", "two")); err == nil || !strings.Contains(err.Error(), "there is no language") {
		t.Errorf("got %v", err)
	}
	s.WantLines(t, api.Run{Argv: []string{"sh", "-c", "test -e $0/two || echo gone", s.dir}}, "gone")
}

func TestASubmissionKeepsTheToolchainAndFilterThatItBeganWith(t *testing.T) {
	s := start(t)
	s.define("old")
	s.reload()
	// The tests on the cores wait for the gate, and the last gets its box after the reloads.
	cores := s.Status(t).Cores.Total
	gate := filepath.Join(s.dir, "old/gate")
	waiting := saying("until [ -e "+gate+" ]; do sleep 0.1; done; "+tries, slices.Repeat([]string{"old symlink"}, cores+1)...)
	begun, err := s.Client.Submit(t.Context(), waiting)
	harness.Must(t, err)
	harness.Eventually(t, func() error {
		if report, err := s.Client.Report(t.Context(), begun.ID); err != nil || report.State != api.StateRunning {
			return fmt.Errorf("it does not run yet: %+v, %w", report, err)
		}
		return nil
	})
	s.define("new")
	s.refuse("symlink")
	s.reload()
	s.reload()
	s.write("old/gate", "")
	wantAccepted(t)(s.Client.Wait(t.Context(), begun.ID))
	wantAccepted(t)(s.Client.Judge(t.Context(), saying(tries, "new mkdir")))
}

func TestOldRootsAreReleased(t *testing.T) {
	s := start(t)
	for range 6 {
		s.reload()
	}
	harness.Eventually(t, func() error {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", s.PID()))
		roots := slices.DeleteFunc(descriptors, func(path string) bool {
			target, _ := os.Readlink(path)
			return !strings.HasPrefix(target, "mnt:")
		})
		if len(roots) != 2 {
			return fmt.Errorf("the monitor holds %d roots, and needs the first and the last", len(roots))
		}
		return nil
	})
}
