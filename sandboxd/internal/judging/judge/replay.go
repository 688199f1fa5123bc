package judge

import (
	"cmp"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Repeated returns the earlier judging whose limits and policy a replay must use, or nil.
func Repeated(s *api.Submission) *api.Original {
	if o := s.Original; o != nil && o.Kind != api.ReplayRejudge && o.Limits != (api.Limits{}) {
		return o
	}
	return nil
}

// CheckRepeatable refuses a replay whose limits or policy the operator no longer allows.
func CheckRepeatable(s *api.Submission, runs *runner.Runner) *api.Error {
	o := Repeated(s)
	if o == nil {
		return nil
	}
	resolved, err := runs.Limits.Resolve(o.Limits)
	if err == nil {
		_, err = runs.Limits.Resolve(o.Environment.BaseLimits)
	}
	if err != nil {
		return refuse.Invalid("original."+err.Field, "the limit that was applied can no longer be had: %s", refuse.Reason(err))
	}
	if resolved != o.Limits {
		return refuse.Invalid("original.limits", "must give every limit or none")
	}
	if runs.Policies.Check("", o.Environment.Seccomp) != nil {
		return refuse.Invalid("original.environment.seccomp", "the policy that was applied, %.80q, is gone", o.Environment.Seccomp)
	}
	return nil
}

// effectiveProblem returns the problem to judge by, and for a replay the solution's final limits.
func (c *Case) effectiveProblem() (*api.Problem, api.Limits) {
	o := Repeated(c.submission)
	if o == nil {
		return &c.submission.Problem, api.Limits{}
	}
	problem := c.submission.Problem
	problem.Limits = cmp.Or(o.Environment.BaseLimits, problem.Limits)
	problem.Seccomp = cmp.Or(o.Environment.Seccomp, problem.Seccomp)
	return &problem, o.Limits
}

// recordPolicy records what a later replay needs. solution is nil if only outputs were submitted.
func (c *Case) recordPolicy(problem *api.Problem, solution *build.Program) {
	runs := c.judge.Runner
	c.provenance.Seccomp = cmp.Or(problem.Seccomp, protocol.DefaultPolicy)
	if solution != nil {
		c.provenance.Seccomp = cmp.Or(problem.Seccomp, solution.Seccomp(), protocol.DefaultPolicy)
	}
	c.provenance.BaseLimits, _ = runs.Limits.Resolve(problem.Limits) // Accept has checked them.
	c.provenance.SeccompHash = runs.Policies[c.provenance.Seccomp]
}

// Provenance is what a case was judged with, beyond what its report says.
type Provenance struct {
	// Seccomp is the tests' policy. It is empty if they were not reached.
	Seccomp    string
	Toolchains []api.Toolchain
	// Builds are the programs' keys in the build cache.
	Builds []string
	// SeccompHash and BaseLimits are as in api.Environment.
	SeccompHash api.Digest
	BaseLimits  api.Limits
}

// Provenance is complete once Run has returned.
func (c *Case) Provenance() Provenance { return c.provenance }

func (p *Provenance) addPrograms(built *programs) {
	for role := range roles {
		if program := built[role].program; program != nil {
			p.Builds = append(p.Builds, program.Key)
			toolchain := program.Toolchain
			if program.Outdated() {
				// The toolchain was upgraded meanwhile, and a test may have used either version.
				toolchain = api.Toolchain{Language: toolchain.Language, Identity: "changed"}
			}
			toolchain.Role, toolchain.BaseLimits, toolchain.Limits = roleName(role), built[role].baseLimits, built[role].limits
			p.Toolchains = append(p.Toolchains, toolchain)
		}
	}
}
