package trial

import (
	"cmp"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Copied is the most that a test's boxes are given as copies, which take host
// memory that no limit covers.
func (t *Trial) Copied(test *api.Test) api.Size {
	size := runner.InlineSize(test.Input) + runner.InlineSize(test.Answer) + 2*spoolMemory
	for _, source := range test.Files {
		size += t.sizeOf(source)
	}
	if t.checker != nil || t.interactor != nil {
		return size + t.sizeOf(test.Input) + t.sizeOf(test.Answer)
	} else if t.cfg.Problem.InputFile != "" {
		return size + t.sizeOf(test.Input)
	}
	return size
}

// sizeOf is zero for a stored file that is gone. Opening it will report that.
func (t *Trial) sizeOf(source api.Source) api.Size {
	if source.ID == "" {
		return runner.InlineSize(source)
	}
	info, _ := t.cfg.Runner.Store.Peek(source.ID)
	return info.Size
}

// CheckMemory refuses a problem whose solution and interactor could never run side
// by side. Each alone fits, because the maximum limit is within the budget. The
// extras are the allowances of their languages.
func CheckMemory(runs *runner.Runner, problem *api.Problem, solutionExtra, interactorExtra api.Size) *api.Error {
	budget, most := runs.Queue.Memory(), runs.Limits.Max.Memory
	if problem.Interactor == nil || budget == 0 {
		return nil
	}
	if problem.ExactLimits {
		solutionExtra = 0
	}
	solution := min(cmp.Or(problem.Limits.Memory, runs.Limits.Default.Memory)+solutionExtra, most)
	interactor := min(problem.Interactor.Limits.Memory+interactorExtra, most)
	if solution+interactor <= budget {
		return nil
	}
	return invalid("problem.interactor.limits.memory_bytes",
		"the interactor's %v and the solution's %v, with their languages' allowances, are more than the daemon's memory budget of %v",
		interactor, solution, budget)
}
