package unit

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

const field = "problem.unit_tests"

// Check refuses a submission whose unit tests could not be run or decided as it asks.
func Check(s *api.Submission) *api.Error {
	u := s.Problem.UnitTests
	if refusal := cmp.Or(checkAlone(&s.Problem), checkFramework(u), runner.CheckFiles(field+".files", u.Files)); refusal != nil {
		return refusal
	}
	if refusal := cmp.Or(checkSuites(u), checkCases(&s.Problem), checkPatterns(u.StudentFiles)); refusal != nil {
		return refusal
	}
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		if err := u.CheckStudentFile(name); err != nil {
			return refuse.Invalid(refuse.Key("files", name), "cannot be submitted: %v", err)
		}
	}
	return nil
}

// checkAlone refuses the other ways to run and decide a test.
func checkAlone(p *api.Problem) *api.Error {
	for _, other := range []struct {
		name  string
		value any
	}{
		{"grader", p.Grader}, {"checker", p.Checker}, {"interactor", p.Interactor}, {"scorer", p.Scorer}, {"rerun", p.Rerun},
		{"input_file", p.InputFile}, {"output_file", p.OutputFile}, {"no_new_files", p.NoNewFiles}, {"two_steps", p.TwoSteps},
		{"max_passes", p.MaxPasses}, {"reference_complexity", p.ReferenceComplexity},
	} {
		if !reflect.ValueOf(other.value).IsZero() {
			return refuse.Invalid("problem."+other.name, "cannot be used with unit_tests")
		}
	}
	return nil
}

func checkFramework(u *api.UnitTests) *api.Error {
	known := []api.Framework{api.FrameworkPytest, api.FrameworkUnittest, api.FrameworkJUnit, api.FrameworkGo, api.FrameworkNode}
	switch {
	case u.Framework != "" && !slices.Contains(known, u.Framework):
		return refuse.Invalid(field+".framework", "must be one of %q, not %.80q; any other needs a command", known, u.Framework)
	case u.Framework != "" && (len(u.Build)+len(u.Command) > 0 || u.Format != "" || u.Report != ""):
		return refuse.Invalid(field+".framework", "excludes build, command, format and report")
	case u.Framework != "":
		return nil
	case len(u.Command) == 0 || u.Command[0] == "" || hasSelection(u.Command[0]):
		return refuse.Invalid(field, "needs a framework or a command")
	case u.Format != api.ReportJUnit && u.Format != api.ReportTAP && u.Format != api.ReportGo:
		return refuse.Invalid(field+".format", "must be junit, tap or go, not %.80q", u.Format)
	case u.Report != "" && runner.CheckName(field+".report", u.Report) != nil:
		return runner.CheckName(field+".report", u.Report)
	}
	return cmp.Or(runner.CheckArgs(field+".build", u.Build), runner.CheckArgs(field+".command", u.Command))
}

func checkSuites(u *api.UnitTests) *api.Error {
	if len(u.Suites) == 0 || len(u.Suites) > api.MaxSuites {
		return refuse.Invalid(field+".suites", "must have 1 to %d suites", api.MaxSuites)
	}
	framework := FrameworkOf(u)
	for i := range u.Suites {
		suite, at := &u.Suites[i], refuse.Index(field+".suites", i)
		tests := framework.TestFiles(suite)
		switch refusal := runner.CheckFiles(at+".files", suite.Files); {
		case refusal != nil:
			return refusal
		case suite.Name == "" || slices.ContainsFunc(u.Suites[:i], func(other api.Suite) bool { return other.Name == suite.Name }):
			return refuse.Invalid(at+".name", "must be set, and unique")
		case len(tests) == 0 && u.Framework != "":
			return refuse.Invalid(at+".files", "suite %.80q has no file that ends in %s", suite.Name, strings.Join(framework.suffixes, " or "))
		case u.Framework == api.FrameworkGo && slices.ContainsFunc(tests, func(name string) bool { return path.Dir(name) != path.Dir(tests[0]) }):
			return refuse.Invalid(at+".files", "the tests of suite %.80q must be in one folder, since that is one Go package", suite.Name)
		}
		for _, name := range slices.Sorted(maps.Keys(suite.Files)) {
			if !u.Files[name].IsZero() {
				return refuse.Invalid(refuse.Key(at+".files", name), "is also among the files of every suite")
			}
		}
	}
	return nil
}

func checkCases(p *api.Problem) *api.Error {
	if len(p.Tests) > api.MaxCases {
		return refuse.Invalid("problem.tests", "has %d tests; with unit_tests the most is %d", len(p.Tests), api.MaxCases)
	}
	hidden := map[string]bool{}
	for i, test := range p.Tests {
		at := refuse.Index("problem.tests", i)
		bare := api.Test{Name: test.Name, Hidden: test.Hidden, Group: test.Group, Suite: test.Suite, Points: test.Points, FailPoints: test.FailPoints}
		switch was, seen := hidden[test.Suite]; {
		case !reflect.DeepEqual(test, bare):
			return refuse.Invalid(at, "with unit_tests, a test has only name, suite, hidden, group, points and fail_points")
		case !slices.ContainsFunc(p.UnitTests.Suites, func(s api.Suite) bool { return s.Name == test.Suite }):
			return refuse.Invalid(at+".suite", "there is no suite %.80q", test.Suite)
		case seen && was != test.Hidden:
			return refuse.Invalid(at+".hidden", "must be the same for all tests of suite %.80q, since a visible test can show its files", test.Suite)
		}
		hidden[test.Suite] = test.Hidden
	}
	for i, suite := range p.UnitTests.Suites {
		if _, used := hidden[suite.Name]; !used {
			return refuse.Invalid(refuse.Index(field+".suites", i), "no test is of suite %.80q", suite.Name)
		}
	}
	return nil
}

func checkPatterns(patterns []string) *api.Error {
	if len(patterns) == 0 || len(patterns) > api.MaxStudentFiles {
		return refuse.Invalid(field+".student_files", "must list 1 to %d names or patterns", api.MaxStudentFiles)
	}
	for i, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || len(pattern) > api.MaxNameBytes {
			return refuse.Invalid(refuse.Index(field+".student_files", i), "%.80q is not a name or a pattern", pattern)
		}
	}
	return nil
}
