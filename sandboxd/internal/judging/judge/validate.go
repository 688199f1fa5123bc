package judge

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/notes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/unit"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// validate checks all but the stored files and the languages, and sets the plan.
func (c *Case) validate() (refusal *api.Error) {
	s, problem := c.submission, &c.submission.Problem
	if len(s.Files) == 0 {
		return refuse.Invalid("files", "must hold at least one source file")
	}
	c.plan, refusal = newPlan(problem)
	return cmp.Or(
		runner.CheckScheduling(s.Tenant, s.Priority),
		runner.CheckFiles("files", s.Files),
		runner.CheckFiles("problem.grader.files", problem.Grader.Files),
		refusal,
		checkSolution(s),
		checkTests(s),
		checkComplexity(problem.ReferenceComplexity),
		CheckRepeatable(s, c.judge.Runner),
		c.checkConfinement(),
	)
}

func checkTests(s *api.Submission) *api.Error {
	if s.Problem.UnitTests != nil {
		return unit.Check(s)
	}
	return trial.Check(&s.Problem)
}

func checkComplexity(reference string) *api.Error {
	if err := notes.CheckComplexity(reference); err != nil && reference != "" {
		return refuse.Invalid("problem.reference_complexity", "%v", err)
	}
	return nil
}

// checkConfinement refuses limits and a policy that the operator does not allow.
func (c *Case) checkConfinement() *api.Error {
	runs, problem := c.judge.Runner, &c.submission.Problem
	checkLimits := func(parent string, limits api.Limits) *api.Error {
		_, refusal := runs.Limits.Resolve(limits)
		return refuse.Below(parent, refusal)
	}
	refusal := checkLimits("problem", problem.Limits)
	for role, program := range ownPrograms(problem) {
		if program != nil {
			refusal = cmp.Or(refusal, checkLimits("problem."+roleName(role), program.Limits))
		}
	}
	for i := 0; refusal == nil && i < len(problem.Tests); i++ {
		if test := &problem.Tests[i]; test.CPU != 0 || test.Memory != 0 {
			if _, refusal = runs.Limits.Resolve(api.Limits{CPU: test.CPU, Memory: test.Memory}); refusal != nil {
				refusal = refuse.Move(testField(i, strings.TrimPrefix(refusal.Field, "limits.")), refusal)
			}
		}
	}
	return cmp.Or(refusal, runs.CheckCounting("problem.count_instructions", problem.CountInstructions),
		runs.Policies.Check("problem.seccomp", problem.Seccomp), checkNetwork(problem.Network))
}

// checkNetwork refuses the operator's allowlists, so that no verdict depends on a server.
func checkNetwork(name api.Network) *api.Error {
	switch name {
	case "", api.NetworkNone, api.NetworkUnix, api.NetworkLoopback:
		return nil
	}
	return refuse.Invalid("problem.network", "a problem cannot have the network %.80q; choose from none, unix, loopback", name)
}

// checkPrograms sets the language.
func (c *Case) checkPrograms() *api.Error {
	if c.submission.Problem.UnitTests != nil {
		return c.checkSuites()
	}
	c.language = api.LanguageOutput
	for role, part := range c.parts() {
		if part == nil {
			continue
		}
		language, err := c.judge.Builder.Check(part.field, part.request)
		switch {
		case err != nil && err.Field == "main" && c.submission.Problem.Grader.Main != "":
			return refuse.Move("problem.grader.main", err)
		case err != nil && err.Field == "compile_args":
			return refuse.Move("problem.grader.compile_args", err)
		case err != nil:
			return err
		case role == solution:
			c.language = language
		}
	}
	problem := &c.submission.Problem
	if problem.Interactor == nil && !problem.TwoSteps {
		return nil
	}
	return trial.CheckMemory(c.judge.Runner, c.withValidatorMemory(problem), c.extraMemory(solution), c.extraMemory(interactor))
}

func testField(i int, name string) string  { return fmt.Sprintf("problem.tests[%d].%s", i, name) }
func groupField(i int, name string) string { return fmt.Sprintf("problem.groups[%d].%s", i, name) }
