package trial

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/compare"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Check refuses a problem whose tests could not be run or decided as it asks.
// Whether its programs' sources suit their languages is for the builder to check.
func Check(problem *api.Problem) *api.Error {
	refusal := cmp.Or(checkChecker(problem), checkInteractor(problem), checkTask(problem), checkFileNames(problem), checkPasses(problem), checkRerun(problem))
	for i := 0; refusal == nil && i < len(problem.Tests); i++ {
		refusal = refuse.Below(refuse.Index("problem.tests", i), checkTest(problem, &problem.Tests[i]))
	}
	return refusal
}

func checkChecker(problem *api.Problem) *api.Error {
	const field = "problem.checker"
	c := &problem.Checker
	tokens, lines := c.Kind == "" || c.Kind == api.CheckerTokens, c.Kind == api.CheckerLines
	switch {
	case !tokens && !lines && c.Kind != api.CheckerExact && !isProgram(c.Kind):
		return refuse.Invalid(field+".kind", "must be tokens, lines, exact or a program's kind, such as kattis, testlib or cms, not %.80q", c.Kind)
	case !lines && c.Mode != "":
		return refuse.Invalid(field+".mode", "is for the kind lines")
	case !tokens && !lines && c.TokenOptions != api.TokenOptions{}:
		return refuse.Invalid(field, "case, space and tolerance options are for the kind tokens, not %s", c.Kind)
	case isProgram(c.Kind):
		return checkProgram(field, &c.Program)
	case c.Language != "" || len(c.Files) > 0 || c.Main != "" || c.Image != "" || len(c.Args)+len(c.ArgsFormat)+len(c.CompileArgs) > 0 ||
		c.Limits != api.Limits{} || c.FullScore != 0:
		return refuse.Invalid(field+".kind", "must be a program's, such as kattis, testlib or cms, for a checker with language, files, main, image, args, limits or full_score")
	}
	var args []string
	if len(problem.Tests) > 0 && c.Mode == api.LinesDMOJFloats && c.TokenOptions == (api.TokenOptions{}) {
		args = problem.Tests[0].CheckerArgs // Each test may bring its own tolerance.
	}
	if err := checkOptions(c, args); err != nil {
		return refuse.Invalid(field, "%v", err)
	}
	return nil
}

// checkOptions is for a built-in checker, with a test's arguments.
func checkOptions(c *api.Checker, args []string) error {
	options, err := compare.ParseFlags(c.TokenOptions, args)
	if err == nil && c.Kind == api.CheckerLines {
		return compare.CheckLines(c.Mode, options)
	}
	return err
}

func checkInteractor(problem *api.Problem) *api.Error {
	const field = "problem.interactor"
	i, c := problem.Interactor, &problem.Checker
	switch {
	case i == nil:
		return nil
	case !canInteract(i.Kind) && !managed(problem):
		return refuse.Invalid(field+".kind", "must be an interactor's kind, such as kattis or testlib, not %.80q", i.Kind)
	case i.Transcript < 0 || i.Transcript > api.MaxTranscriptBytes:
		return refuse.Invalid(field+".transcript_bytes", "must be from 0 to %d", api.MaxTranscriptBytes)
	case i.SecondRun != "" && (i.Kind != api.CheckerTestlib || i.SecondRun != api.SecondRunBatch && i.SecondRun != api.SecondRunInteractive):
		return refuse.Invalid(field+".second_run", "must be batch or interactive, and needs the kind testlib")
	case i.SecondRun == api.SecondRunBatch && !hasChecker(problem):
		return refuse.Invalid("problem.checker", "is required, to judge the output of the second run")
	case problem.InputFile != "" || problem.OutputFile != "":
		return refuse.Invalid(field, "talks over the standard streams, so input_file and output_file must be unset")
	case i.Kind != api.CheckerTestlib && (c.Kind != "" && c.Kind != api.CheckerTokens || c.TokenOptions != api.TokenOptions{}):
		return refuse.Invalid("problem.checker", "must be unset, because a %s interactor decides by itself", i.Kind)
	}
	return checkProgram(field, &i.Program)
}

func checkProgram(field string, p *api.Program) *api.Error {
	switch {
	case p.Language == "":
		return refuse.Invalid(field+".language", "is required")
	case len(p.Files) == 0:
		return refuse.Invalid(field+".files", "must hold the program's source")
	case p.FullScore < 0 || math.IsNaN(p.FullScore) || math.IsInf(p.FullScore, 0):
		return refuse.Invalid(field+".full_score", "must be a finite number that is not negative")
	case p.Limits.CPUs > 1:
		return refuse.Invalid(field+".limits.cpus", "must be unset, because the program runs on the solution's cores")
	}
	return cmp.Or(runner.CheckArgs(field+".args", p.Args), runner.CheckArgs(field+".args_format", p.ArgsFormat), runner.CheckFiles(field+".files", p.Files))
}

func checkFileNames(problem *api.Problem) (refusal *api.Error) {
	in, out := problem.InputFile, problem.OutputFile
	if in != "" {
		refusal = runner.CheckName("problem.input_file", in)
	}
	if out != "" {
		refusal = cmp.Or(refusal, runner.CheckName("problem.output_file", out))
	}
	if refusal == nil && in != "" && runner.Overlap(in, out) {
		return refuse.Invalid("problem.output_file", "clashes with input_file")
	}
	return refusal
}

func checkPasses(problem *api.Problem) *api.Error {
	kind := problem.Checker.Kind
	if problem.Interactor != nil {
		kind = problem.Interactor.Kind
	}
	switch {
	case problem.MaxPasses < 0 || problem.MaxPasses > api.MaxPasses:
		return refuse.Invalid("problem.max_passes", "must be from 1 to %d", api.MaxPasses)
	case problem.MaxPasses > 1 && kind != api.CheckerKattis && kind != api.CheckerDOMjudge:
		return refuse.Invalid("problem.max_passes", "needs a kattis checker or interactor to ask for the passes")
	}
	return nil
}

// hasChecker reports whether an output is checked. With an interactor it is
// only if that is of the kind testlib, and the problem names a checker or sets an option of one.
func hasChecker(problem *api.Problem) bool {
	c := &problem.Checker
	return problem.Interactor == nil ||
		problem.Interactor.Kind == api.CheckerTestlib && (c.Kind != "" || c.TokenOptions != api.TokenOptions{})
}

// checkTest names fields relative to the test.
func checkTest(problem *api.Problem, test *api.Test) *api.Error {
	if refusal := cmp.Or(runner.CheckInput("input", test.Input), runner.CheckArgs("args", test.Args),
		runner.CheckArgs("checker_args", test.CheckerArgs), runner.CheckFiles("files", test.Files), checkOutputName(problem, test)); refusal != nil {
		return refusal
	}
	builtin := hasChecker(problem) && !isProgram(problem.Checker.Kind)
	switch {
	case test.Suite != "":
		return refuse.Invalid("suite", "needs problem.unit_tests")
	case test.InputSize < 0:
		return refuse.Invalid("input_size", "must not be negative")
	case builtin && test.Answer.IsZero():
		return refuse.Invalid("answer", "is required by the built-in checkers")
	case builtin && problem.Checker.Kind == api.CheckerExact && len(test.CheckerArgs) > 0:
		return refuse.Invalid("checker_args", "the exact checker takes none")
	case builtin:
		if err := checkOptions(&problem.Checker, test.CheckerArgs); err != nil {
			return refuse.Invalid("checker_args", "%v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(test.Files)) {
		if runner.Overlap(name, problem.InputFile) || runner.Overlap(name, problem.OutputFile) {
			return refuse.Invalid(refuse.Key("files", name), "clashes with input_file or output_file")
		}
	}
	if test.Answer.IsZero() {
		return nil
	}
	return runner.CheckSource("answer", test.Answer)
}

func checkRerun(problem *api.Problem) *api.Error {
	switch r := problem.Rerun; {
	case r == nil:
	case !(r.Margin > 0 && r.Margin <= api.MaxRerunMargin):
		return refuse.Invalid("problem.rerun.margin", "must be above 0 and at most %v; 0.1 is 10%% of the limit", api.MaxRerunMargin)
	case r.Attempts != 0 && (r.Attempts < 2 || r.Attempts > api.MaxRerunAttempts):
		return refuse.Invalid("problem.rerun.attempts", "must be from 2 to %d, since the first run counts", api.MaxRerunAttempts)
	}
	return nil
}
