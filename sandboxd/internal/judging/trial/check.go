package trial

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/compare"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// A list of arguments gets a quarter of a run's bounds, which leaves room for
// another list and for the language's own command.
const (
	maxArgs     = api.MaxArgs / 4
	maxArgBytes = api.MaxArgBytes / 4
)

// Check refuses a problem whose tests could not be run or decided as it asks.
// The sources of its programs are for the builder to check.
func Check(problem *api.Problem) *api.Error {
	for _, check := range [...]func(*api.Problem) *api.Error{checkChecker, checkInteractor, checkFileNames, checkPasses, checkRerun} {
		if refusal := check(problem); refusal != nil {
			return refusal
		}
	}
	for i := range problem.Tests {
		if refusal := checkTest(problem, &problem.Tests[i]); refusal != nil {
			return below(fmt.Sprintf("problem.tests[%d]", i), refusal)
		}
	}
	return nil
}

func checkChecker(problem *api.Problem) *api.Error {
	const field = "problem.checker"
	c := &problem.Checker
	tokens := c.Kind == "" || c.Kind == api.CheckerTokens
	switch {
	case !tokens && c.Kind != api.CheckerExact && !isProgram(c.Kind):
		return invalid(field+".kind", "must be tokens, exact, kattis, testlib or cms, not %.80q", c.Kind)
	case !tokens && c.TokenOptions != api.TokenOptions{}:
		return invalid(field, "case, space and tolerance options are for the kind tokens, not %s", c.Kind)
	case isProgram(c.Kind):
		return checkProgram(field, &c.Program)
	case c.Language != "" || len(c.Files) > 0 || c.Main != "" || c.Image != "" || len(c.Args) > 0 || c.Limits != api.Limits{} || c.FullScore != 0:
		return invalid(field+".kind", "must be kattis, testlib or cms for a checker with language, files, main, image, args, limits or full_score")
	}
	if err := compare.CheckOptions(c.TokenOptions); err != nil {
		return invalid(field, "%v", err)
	}
	return nil
}

func checkInteractor(problem *api.Problem) *api.Error {
	const field = "problem.interactor"
	i, c := problem.Interactor, &problem.Checker
	switch {
	case i == nil:
		return nil
	case i.Kind != api.CheckerKattis && i.Kind != api.CheckerTestlib:
		return invalid(field+".kind", "must be kattis or testlib, not %.80q", i.Kind)
	case i.Transcript < 0 || i.Transcript > api.MaxTranscriptBytes:
		return invalid(field+".transcript_bytes", "must be from 0 to %d", api.MaxTranscriptBytes)
	case problem.InputFile != "" || problem.OutputFile != "":
		return invalid(field, "talks over the standard streams, so input_file and output_file must be unset")
	case i.Kind == api.CheckerKattis && (c.Kind != "" && c.Kind != api.CheckerTokens || c.TokenOptions != api.TokenOptions{}):
		return invalid("problem.checker", "must be unset, because a kattis interactor decides by itself")
	}
	return checkProgram(field, &i.Program)
}

func checkProgram(field string, p *api.Program) *api.Error {
	switch {
	case p.Language == "":
		return invalid(field+".language", "is required")
	case len(p.Files) == 0:
		return invalid(field+".files", "must hold the program's source")
	case p.FullScore < 0 || math.IsNaN(p.FullScore) || math.IsInf(p.FullScore, 0):
		return invalid(field+".full_score", "must be a finite number that is not negative")
	case p.Limits.CPUs > 1:
		return invalid(field+".limits.cpus", "must be unset, because the program runs on the solution's cores")
	}
	return checkArgs(field+".args", p.Args)
}

func checkFileNames(problem *api.Problem) *api.Error {
	for _, file := range [...]struct{ field, name string }{
		{"problem.input_file", problem.InputFile}, {"problem.output_file", problem.OutputFile},
	} {
		if file.name == "" {
			continue
		}
		if refusal := checkFile(file.field, file.name, api.Text("")); refusal != nil {
			return refusal
		}
	}
	if problem.InputFile != "" && runner.Overlap(problem.InputFile, problem.OutputFile) {
		return invalid("problem.output_file", "clashes with input_file")
	}
	return nil
}

func checkPasses(problem *api.Problem) *api.Error {
	kind := problem.Checker.Kind
	if problem.Interactor != nil {
		kind = problem.Interactor.Kind
	}
	switch {
	case problem.MaxPasses < 0 || problem.MaxPasses > api.MaxPasses:
		return invalid("problem.max_passes", "must be from 1 to %d", api.MaxPasses)
	case problem.MaxPasses > 1 && kind != api.CheckerKattis:
		return invalid("problem.max_passes", "needs a kattis checker or interactor to ask for the passes")
	}
	return nil
}

// hasChecker reports whether an output is checked. With an interactor that takes
// a checker that is asked for by name or by an option.
func hasChecker(problem *api.Problem) bool {
	c := &problem.Checker
	return problem.Interactor == nil ||
		problem.Interactor.Kind == api.CheckerTestlib && (c.Kind != "" || c.TokenOptions != api.TokenOptions{})
}

// checkTest names fields relative to the test.
func checkTest(problem *api.Problem, test *api.Test) *api.Error {
	kind := problem.Checker.Kind
	builtin := hasChecker(problem) && !isProgram(kind)
	if !test.Answer.IsZero() {
		if refusal := checkFile("answer", "answer", test.Answer); refusal != nil {
			return refusal
		}
	} else if builtin {
		return invalid("answer", "is required by the built-in checkers")
	}
	if refusal := checkArgs("args", test.Args); refusal != nil {
		return refusal
	}
	if refusal := checkArgs("checker_args", test.CheckerArgs); refusal != nil {
		return refusal
	}
	if builtin && len(test.CheckerArgs) > 0 {
		if kind == api.CheckerExact {
			return invalid("checker_args", "the exact checker takes none")
		}
		if _, err := compare.ParseFlags(problem.Checker.TokenOptions, test.CheckerArgs); err != nil {
			return invalid("checker_args", "%v", err)
		}
	}
	if refusal := runner.CheckFiles("files", test.Files); refusal != nil {
		return refusal
	}
	for _, name := range slices.Sorted(maps.Keys(test.Files)) {
		if runner.Overlap(name, problem.InputFile) || runner.Overlap(name, problem.OutputFile) {
			return invalid(fmt.Sprintf("files[%.80q]", name), "clashes with input_file or output_file")
		}
	}
	return nil
}

// checkFile applies a run's rules for a file's name and content, and blames field.
func checkFile(field, name string, source api.Source) *api.Error {
	refusal := runner.CheckFiles(field, map[string]api.Source{name: source})
	if refusal == nil {
		return nil
	}
	return invalid(field, "%s", strings.TrimPrefix(refusal.Message, refusal.Field+": "))
}

func checkArgs(field string, args []string) *api.Error {
	if len(args) > maxArgs {
		return invalid(field, "has %d arguments; the most is %d", len(args), maxArgs)
	}
	var total api.Size
	for i, arg := range args {
		if strings.ContainsRune(arg, 0) {
			return invalid(fmt.Sprintf("%s[%d]", field, i), "must not contain a NUL byte")
		}
		total += api.Size(len(arg) + 1)
	}
	if total > maxArgBytes {
		return invalid(field, "has %d bytes; the most is %d", total, maxArgBytes)
	}
	return nil
}

func invalid(field, format string, args ...any) *api.Error {
	return &api.Error{Code: api.CodeInvalidRequest, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}
