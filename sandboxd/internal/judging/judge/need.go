package judge

import (
	"cmp"

	"github.com/sandboxd/sandboxd/client/api"
)

// Need is the cores and the memory without which a test cannot be judged as the
// problem says. It leaves out a referee's default memory limit, which is far more
// than one uses.
func (c *Case) Need() (cores int, memory api.Size) {
	problem, applied := c.terms()
	policy := c.judge.Runner.Limits
	limits, _ := policy.Resolve(problem.Limits) // Accept has checked them.
	if !problem.ExactLimits {
		limits.Memory = min(limits.Memory+c.judge.Builder.ExtraMemory(c.parts()[solution].request), policy.Max.Memory)
	}
	limits = cmp.Or(applied, limits)
	if problem.Interactor != nil {
		limits.Memory += problem.Interactor.Limits.Memory
	}
	return limits.CPUs, max(limits.Memory, problem.Checker.Limits.Memory)
}
