package judge

import (
	"cmp"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
)

// With returns a judge that builds and runs with runs, and so applies its limits.
func (j *Judge) With(runs *runner.Runner) *Judge {
	next := *j
	next.Runner, next.Builder = runs, j.Builder.With(runs)
	return &next
}

// Under is With for the limits that a submission was acknowledged under. An older daemon stored none.
func (j *Judge) Under(limits records.Limits) *Judge {
	if limits == (records.Limits{}) {
		return j
	}
	runs := *j.Runner
	runs.Limits = config.Limits{Default: limits.Default, Max: limits.Max, Compile: limits.Compile}
	return j.With(&runs)
}

// Resume is Accept for a submission that was acknowledged under limits, which
// apply in place of the judge's own. It fails if the host has become too small.
func (j *Judge) Resume(submission *api.Submission, limits records.Limits) (*Case, error) {
	runs := j.Runner
	c, err := j.Under(limits).accept(&Case{submission: submission, limits: cmp.Or(limits, j.limits()), resumed: true})
	if err != nil {
		return nil, err
	}
	cores, memory := c.Need()
	if have := runs.Queue.Stats().Total; cores > have {
		err = fmt.Errorf("its tests were promised %d cores, and the daemon now has %d", cores, have)
	} else if have := runs.Queue.Memory(); have > 0 && memory > have {
		err = fmt.Errorf("its tests were promised %v of memory, and the daemon's budget is now %v", memory, have)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Limits returns what Resume needs to judge the case as it would be judged now.
func (c *Case) Limits() records.Limits { return c.limits }

func (j *Judge) limits() records.Limits {
	l := j.Runner.Limits
	fixed := records.Limits{Default: l.Default, Max: l.Max, Compile: l.Compile, ValidatorMemory: min(2*api.GiB, l.Max.Memory)}
	if budget := j.Runner.Queue.Memory(); budget > 0 {
		// On a small host, half is left to the solution that runs beside an interactor.
		fixed.ValidatorMemory = min(fixed.ValidatorMemory, budget/2)
	}
	return fixed
}

// withValidatorMemory returns a copy of problem in which its own
// programs have a memory limit. The default would follow today's memory budget.
// In a replay they have all the limits that they had.
func (c *Case) withValidatorMemory(problem *api.Problem) *api.Problem {
	problem = new(*problem)
	ownCopies(problem)
	for role, validator := range ownPrograms(problem) {
		if validator != nil {
			base, _ := c.earlierLimits(role)
			validator.Limits = cmp.Or(base, validator.Limits)
			validator.Limits.Memory = cmp.Or(validator.Limits.Memory, c.limits.ValidatorMemory)
		}
	}
	return problem
}

// Need is the cores and the memory without which a test cannot be judged as the
// problem says. It leaves out a validator's default memory limit, which is far more
// than one uses.
func (c *Case) Need() (cores int, memory api.Size) {
	problem, applied := c.effectiveProblem()
	policy := c.judge.Runner.Limits
	limits, _ := policy.Resolve(problem.Limits) // Accept has checked them.
	if !problem.ExactLimits {
		limits.Memory = min(limits.Memory+c.extraMemory(solution), policy.Max.Memory)
	}
	limits = cmp.Or(applied, limits)
	limits.Memory *= api.Size(trial.Copies(problem))
	if problem.Interactor != nil {
		limits.Memory += problem.Interactor.Limits.Memory
	}
	return limits.CPUs, max(limits.Memory, problem.Checker.Limits.Memory)
}

// extraMemory is the allowance of a program's language, if there is such a program.
func (c *Case) extraMemory(role int) api.Size {
	if part := c.parts()[role]; part != nil {
		return c.judge.Builder.ExtraMemory(part.request)
	}
	return 0
}
