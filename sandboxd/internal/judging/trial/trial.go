// Package trial runs one test of a submission in fresh boxes and decides it.
//
//	if refusal := trial.Check(problem); refusal != nil { ... }
//	t, refusal := trial.New(trial.Config{Runner: runs, Scratch: dir, Problem: problem, Solution: program})
//	result := t.Judge(ctx, &problem.Tests[0], 1, trial.Cores{CPUs: lease.CPUs(), Done: done})
//
// A test is one or more passes. In each, the solution either runs to its end and
// is then checked, or talks with an interactor, a manager or a copy of itself.
// Checkers and interactors that are
// programs are both called validators, as in the Kattis problem format.
package trial

import (
	"context"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Config is what all tests of a submission share. The caller keeps the programs,
// the users and the problem's stored files alive while it uses the Trial.
type Config struct {
	Runner *runner.Runner
	// Scratch is a directory for large outputs. See ClearScratch.
	Scratch string
	// Problem has passed Check and names a policy that exists. Its checker and interactor have a memory limit.
	Problem *api.Problem
	// Applied, if set, are the solution's limits, whatever its language would add.
	Applied api.Limits
	// AppliedByRole is the same for the checker, the interactor and the scorer.
	AppliedByRole map[string]api.Limits
	// Source is the contestant's main file, for the checkers that read it.
	Source api.Source
	// Submitted has the submission's files, among which are its outputs.
	Submitted map[string]api.Source
	// Suite is set for a problem of unit tests.
	Suite *Suite
	// Checker and Interactor are built from what Programs returns. Solution is nil if only outputs were submitted.
	Solution, Checker, Interactor, Scorer                 *build.Program
	SolutionUser, CheckerUser, InteractorUser, ScorerUser *boxes.User
}

// Trial judges the tests of one submission. It is safe for concurrent use.
type Trial struct {
	cfg Config
	// limits decide the verdict. The solution is stopped at extended, which adds the rerun margin.
	limits, extended api.Limits
	// Each is nil unless the problem has such a program.
	checker, interactor, scorer *validator
}

// New resolves the limits of every program, and refuses those that the daemon cannot give.
func New(cfg Config) (*Trial, *api.Error) {
	cfg.Runner = cfg.Runner.WithoutAllowlists()
	t, problem := &Trial{cfg: cfg}, cfg.Problem
	run, refusal := t.solutionRun(&api.Test{})
	if refusal != nil {
		return nil, refuse.Below("problem", refusal)
	}
	t.limits, t.extended = run.Limits, extend(run.Limits, problem.Rerun, cfg.Runner.Limits.Max)
	checker, interactor := Programs(problem)
	if checker != nil {
		t.checker = &validator{role: "checker", kind: problem.Checker.Kind, source: checker, program: cfg.Checker, user: cfg.CheckerUser}
	}
	if interactor != nil {
		t.interactor = &validator{role: "interactor", kind: problem.Interactor.Kind, source: interactor, program: cfg.Interactor, user: cfg.InteractorUser}
	}
	if problem.Scorer != nil {
		t.scorer = &validator{role: "scorer", source: problem.Scorer, program: cfg.Scorer, user: cfg.ScorerUser}
	}
	for _, v := range []*validator{t.checker, t.interactor, t.scorer} {
		if v == nil {
			continue
		}
		if refusal := v.resolve(t.limits, cfg.AppliedByRole[v.role], cfg.Runner); refusal != nil {
			return nil, refusal
		}
	}
	return t, nil
}

// Programs returns the sources that must be built, with nil where there is none.
func Programs(problem *api.Problem) (checker, interactor *api.Program) {
	if isProgram(problem.Checker.Kind) {
		checker = &problem.Checker.Program
	}
	if problem.Interactor != nil {
		interactor = &problem.Interactor.Program
	}
	return checker, interactor
}

// Limits returns what the solution runs under, with its language's allowances.
func (t *Trial) Limits() api.Limits { return t.limits }

// Demand is the cores and the memory that one test needs, apart from the copies of its files.
// An interactor runs beside the solution, on its cores, and a checker after it.
func (t *Trial) Demand() queue.Demand {
	copies := api.Size(Copies(t.cfg.Problem))
	memory, output := copies*t.limits.Memory, copies*t.limits.Output
	if t.interactor != nil {
		memory += t.interactor.limits.Memory
	}
	if t.checker != nil {
		memory = max(memory, t.checker.limits.Memory)
		output += t.checker.limits.Output
	}
	return queue.Demand{Cores: t.limits.CPUs, Memory: memory, Output: output}
}

// Outcome is a test's result. Its Score is set only where the test takes a raw score and got one.
type Outcome struct {
	api.TestResult
	// OfWorth says that the result would differ if the test were worth more or less.
	OfWorth bool
}

// Cores are those that the caller has leased for a test.
type Cores struct {
	CPUs []int
	// Done is called if all that is left to do is a long comparison, which needs none of them.
	Done func()
}

// Judge runs and decides a test. worth is the
// most points that the test can earn. The result is in full even if the test is hidden.
func (t *Trial) Judge(ctx context.Context, test *api.Test, worth float64, cores Cores) (outcome Outcome) {
	t, refusal := t.lowered(test)
	if refusal != nil {
		return Outcome{TestResult: api.TestResult{Verdict: api.VerdictJudgeError, Message: refusal.Message}}
	}
	outcome.TestResult = bestOf(maxAttempts(t.cfg.Problem.Rerun), rerunStarved(func() (_ api.TestResult, nearMiss, starved bool) {
		a := &attempt{Trial: t, test: test, worth: worth, cores: cores, input: data{source: test.Input}}
		defer a.close()
		r := a.passes(ctx)
		outcome.OfWorth = r.ofWorth
		return a.result(r), a.nearMiss, a.starved
	}))
	return outcome
}
