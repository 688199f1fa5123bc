package trial

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/unit"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/clip"
)

// Suite is the unit tests that Config.Solution was built with.
//
// One run decides all of its cases. If the framework does not finish that run, as when a case hangs or
// ends the process, each test runs alone, so that it gets the verdict of its own code.
type Suite struct {
	Framework *unit.Framework
	Files     []string
	// Names are those of its tests.
	Names  []string
	shared atomic.Pointer[suiteRun]
}

type suiteRun struct {
	result         api.Result
	stdout, stderr *clip.Buffer
	report         unit.Report
	// unfinished says why there is no report. It is empty if there is one.
	unfinished string
	// crash is an error of none of the tests, such as that of a file which could not be loaded.
	crash *unit.Case
}

// HasRun reports whether the run of all cases is over. Until then, tests must be judged one at a time.
func (s *Suite) HasRun() bool { return s.shared.Load() != nil }

// decisive returns the run of all cases, if it is over and no test is to run alone.
func (s *Suite) decisive() *suiteRun {
	if run := s.shared.Load(); run != nil && (run.unfinished == "" || !s.Framework.Selects() || len(s.Names) == 1) {
		return run
	}
	return nil
}

// Unnamed lists the cases that were reported, and that no test stands for.
func (s *Suite) Unnamed() (ids []string) {
	if run := s.shared.Load(); run != nil {
		for _, c := range run.report.Unnamed(s.Names) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

// Decided returns a test's result if that needs no further run.
func (t *Trial) Decided(test *api.Test) (_ Outcome, ok bool) {
	run := t.cfg.Suite.decisive()
	if run == nil {
		return Outcome{}, false
	}
	a := &attempt{Trial: t, test: test}
	return Outcome{TestResult: a.result(a.decideCase(run))}, true
}

// unitCase is a pass for a test of a suite.
func (a *attempt) unitCase(ctx context.Context) (decision, error) {
	suite := a.cfg.Suite
	if !suite.HasRun() {
		run, err := a.runSuite(ctx, "")
		if err != nil || interrupted(a.last) || a.starved {
			return failed(a.last), err
		}
		if crashes := slices.DeleteFunc(run.report.Unnamed(suite.Names), func(c unit.Case) bool { return c.Outcome != unit.Crashed }); len(crashes) > 0 {
			run.crash = &crashes[0]
		}
		suite.shared.Store(run)
	}
	run := suite.decisive()
	if run == nil {
		var err error
		if run, err = a.runSuite(ctx, a.test.Name); err != nil {
			return decision{}, err
		}
		if i := slices.IndexFunc(run.report, func(c unit.Case) bool { return c.Outcome == unit.Crashed }); i >= 0 {
			run.crash = &run.report[i]
		}
	}
	return a.decideCase(run), nil
}

// runSuite runs the cases of one test, or with no name all.
func (a *attempt) runSuite(ctx context.Context, name string) (*suiteRun, error) {
	framework := a.cfg.Suite.Framework
	var files []string
	for _, file := range a.cfg.Suite.Files {
		files = append(files, "./"+file)
	}
	l := a.launchSolution(files...)
	defer l.close()
	l.run.Argv = framework.Select(l.run.Argv, name)
	l.setStdin(data{})
	a.stdout = newExcerpt()
	report := &outputFile{name: framework.Report, limit: api.MaxUnitReportBytes, content: a.newSpool()}
	if report.name == "" {
		l.at.Stdout = keptOutput{report.content, a.stdout}
	} else {
		l.at.Stdout, l.at.Harvest = a.stdout, report.harvest
	}
	outcome, err := l.execute(ctx)
	if err != nil {
		return nil, err
	}
	a.record(outcome.Result)
	a.noteStarved(a.limits.Wall, a.last)
	run := &suiteRun{result: a.last, stdout: a.stdout, stderr: a.stderr}
	run.report, run.unfinished, err = a.readReport(report)
	return run, err
}

func (a *attempt) readReport(file *outputFile) (_ unit.Report, unfinished string, _ error) {
	// Frameworks exit with 1 when a case has failed, but a command may count the failures, as Perl's Test::More does.
	framework := a.cfg.Suite.Framework
	switch ran := a.last; {
	case !endedByItself(ran) || ran.ExitCode < 0 || ran.ExecFailed || ran.ExitCode > 1 && !framework.OwnCommand:
		return nil, ran.Message, nil
	case file.tooLarge || api.Size(file.content.size) > file.limit:
		return nil, fmt.Sprintf("the framework's report has more than %v", file.limit), nil
	case file.missing != "":
		return nil, "the process ended before the framework had reported", nil
	}
	data, err := io.ReadAll(file.content.reader())
	if err != nil {
		return nil, "", fmt.Errorf("read the framework's report: %w", err)
	}
	report, err := unit.Parse(framework.Format, data)
	if err != nil {
		return nil, cleanMessage("the framework's report is not whole: " + err.Error()), nil
	}
	return report, "", nil
}

func (a *attempt) decideCase(run *suiteRun) decision {
	a.last, a.usage, a.stdout, a.stderr = run.result, run.result.Usage, run.stdout, run.stderr
	switch {
	case run.result.ExecFailed:
		return judgeError("the tests' command cannot be started: %s", run.result.Message)
	case run.unfinished != "" && run.result.Status != api.StatusOK:
		return failed(run.result)
	case run.unfinished != "":
		return rejected(run.unfinished)
	}
	c, found := run.report.Find(a.test.Name)
	if !found && run.crash != nil {
		c, found = *run.crash, true
	}
	if a.last = (api.Result{}); a.cfg.Suite.Framework.Captures && found {
		a.stdout, a.stderr = nil, nil
	}
	if output := strings.TrimSpace(withoutBanner(c.Output)); output != "" {
		a.stdout = newExcerpt()
		_, _ = a.stdout.Write([]byte(output + "\n"))
	}
	switch message := cleanMessage(c.Message); {
	case !found:
		return rejected("the framework reported no case of this name")
	case c.Outcome == unit.Passed:
		return accepted(1, "")
	case c.Outcome == unit.Skipped:
		return rejected(join("the case was skipped", message))
	case c.Outcome == unit.Crashed:
		return decision{verdict: api.VerdictRuntimeError, message: message}
	default:
		return rejected(message)
	}
}

// withoutBanner drops the line that pytest puts before what a case printed.
func withoutBanner(output string) string {
	if banner, rest, _ := strings.Cut(output, "\n"); strings.Contains(banner, "-- Captured Out --") {
		return rest
	}
	return output
}
