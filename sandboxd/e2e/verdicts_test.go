package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestExitCodesAndSignalsAreReportedAsTheyHappened(t *testing.T) {
	for _, c := range []struct {
		steps        string
		status       api.Status
		code, signal int
	}{
		{"exit 0", api.StatusOK, 0, 0},
		{"exit 1", api.StatusRuntimeError, 1, 0},
		{"exit 127", api.StatusRuntimeError, 127, 0},
		{"exit 137", api.StatusRuntimeError, 137, 0},
		{"exit 139", api.StatusRuntimeError, 139, 0},
		{"abort", api.StatusRuntimeError, -1, 6},
		{"segfault", api.StatusRuntimeError, -1, 11},
		{"raise 9", api.StatusRuntimeError, -1, 9},
		{"raise 13", api.StatusRuntimeError, -1, 13},
		{"raise 15", api.StatusRuntimeError, -1, 15},
		// The signals that the kernel uses for limits prove nothing when raised.
		{"raise 24", api.StatusRuntimeError, -1, 24},
		{"raise 25", api.StatusRuntimeError, -1, 25},
		{"raise 31", api.StatusRuntimeError, -1, 31},
	} {
		t.Run(c.steps, func(t *testing.T) {
			r := expect(t, c.steps, api.Limits{}, c.status)
			if r.ExitCode != c.code || r.Signal != c.signal || r.ExecFailed {
				t.Errorf("want exit code %d and signal %d, got %s", c.code, c.signal, harness.Describe(r))
			}
		})
	}
}

func TestProgramThatCannotBeExecutedIsReportedWithTheReason(t *testing.T) {
	for name, c := range map[string]struct {
		program string
		file    api.Source
		reason  string
	}{
		"missing":             {"./other", api.Text(""), "no such file"},
		"not in PATH":         {"no-such-program", api.Text(""), "no such file"},
		"not executable":      {"./a", api.Text("#!/bin/sh\n"), "permission denied"},
		"stored, not marked":  {"./a", api.Stored(shared.Program(t, "load").ID), "permission denied"},
		"not a program":       {"./a", api.Text("echo no shell runs this\n").AsExecutable(), "format"},
		"missing interpreter": {"./a", api.Text("#!/no/such/shell\n").AsExecutable(), "no such file"},
		"directory":           {"/tmp", api.Text(""), "permission denied"},
	} {
		t.Run(name, func(t *testing.T) {
			r := shared.Run(t, api.Run{Argv: []string{c.program}, Files: map[string]api.Source{"a": c.file}})
			harness.WantStatus(t, r, api.StatusRuntimeError)
			if !r.ExecFailed || r.ExitCode != 127 || !strings.Contains(r.Message, c.program) ||
				!strings.Contains(strings.ToLower(r.Message), c.reason) {
				t.Errorf("want a failed exec that says %q, got %s", c.reason, harness.Describe(r))
			}
		})
	}
}

func TestArgumentsReachTheProgramWithoutAShell(t *testing.T) {
	words := []string{"two words", "", "$HOME", "*", "`id`; 'é\""}
	got := shared.Lines(t, api.Run{Argv: append([]string{"printf", `%s\n`}, words...)})
	if !slices.Equal(got, words) {
		t.Errorf("got %q, want %q", got, words)
	}
}

func TestLimitThatWasBrokenWinsOverTheExitStatus(t *testing.T) {
	expect(t, "print 1 2000 exit 3", api.Limits{Output: 1000}, api.StatusOutputLimit)
	expect(t, "print 1 2000 abort", api.Limits{Output: 1000}, api.StatusOutputLimit)
	// The parent exits with 0 after its child is killed, as some runtimes do.
	expect(t, "children 1 touch 64", api.Limits{Memory: 16 * api.MiB}, api.StatusMemoryLimit)
}

func TestRunEndsWithItsMainProcess(t *testing.T) {
	// The orphan holds the output pipes and would keep the run to its wall limit.
	r := expect(t, "orphan say done", api.Limits{}, api.StatusOK)
	if r.Stdout.String() != "done\n" {
		t.Errorf("got %s", harness.Describe(r))
	}
}
