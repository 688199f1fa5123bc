package judge

import (
	"fmt"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/notes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// validate checks all but the stored files and the programs, and sets the plan.
func (c *Case) validate() *api.Error {
	s, problem := c.submission, &c.submission.Problem
	if err := runner.CheckScheduling(s.Tenant, s.Priority); err != nil {
		return err
	}
	if len(s.Files) == 0 {
		return invalid("files", "must hold at least one source file")
	}
	if err := runner.CheckFiles("files", s.Files); err != nil {
		return err
	}
	if err := runner.CheckFiles("problem.grader.files", problem.Grader.Files); err != nil {
		return err
	}
	var err *api.Error
	if c.plan, err = newPlan(problem); err != nil {
		return err
	}
	for i := range problem.Tests {
		if err := checkTest(i, &problem.Tests[i]); err != nil {
			return err
		}
	}
	if err := trial.Check(problem); err != nil {
		return err
	}
	if problem.ReferenceComplexity != "" {
		if err := notes.CheckComplexity(problem.ReferenceComplexity); err != nil {
			return invalid("problem.reference_complexity", "%v", err)
		}
	}
	return c.checkConfinement()
}

func checkTest(i int, test *api.Test) *api.Error {
	forms := 0
	for _, set := range [...]bool{test.Input.Text != nil, test.Input.Base64 != nil, test.Input.ID != ""} {
		if set {
			forms++
		}
	}
	switch {
	case forms != 1:
		return invalid(testField(i, "input"), "needs exactly one of text, base64 and id")
	case test.Input.ID != "" && !store.ValidID(test.Input.ID):
		return invalid(testField(i, "input"), "%v", store.ErrInvalidID)
	case test.Input.Executable || test.Input.Writable:
		return invalid(testField(i, "input"), "executable and writable apply to files only")
	case test.InputSize < 0:
		return invalid(testField(i, "input_size"), "must not be negative")
	}
	return nil
}

// checkConfinement holds the limits and the policy against what the operator allows.
func (c *Case) checkConfinement() *api.Error {
	runs, problem := c.judge.Runner, &c.submission.Problem
	if err := c.checkRepeatable(); err != nil {
		return err
	}
	if _, err := runs.Limits.Resolve(problem.Limits); err != nil {
		return moved(err, "problem."+err.Field)
	}
	if _, err := runs.Limits.Resolve(problem.Checker.Limits); err != nil {
		return moved(err, "problem.checker."+err.Field)
	}
	if problem.Interactor != nil {
		if _, err := runs.Limits.Resolve(problem.Interactor.Limits); err != nil {
			return moved(err, "problem.interactor."+err.Field)
		}
	}
	if err := runs.CheckCounting("problem.count_instructions", problem.CountInstructions); err != nil {
		return err
	}
	if refusal := runs.Policies.Check("problem.seccomp", problem.Seccomp); refusal != nil {
		return refusal
	}
	return nil
}

// checkPrograms sets the language.
func (c *Case) checkPrograms() *api.Error {
	parts := c.parts()
	for role, part := range parts {
		if part == nil {
			continue
		}
		language, err := c.judge.Builder.Check(part.field, part.request)
		switch {
		case err != nil && err.Field == "main" && c.submission.Problem.Grader.Main != "":
			return moved(err, "problem.grader.main")
		case err != nil:
			return err
		case role == solution:
			c.language = language
		}
	}
	problem, extra := &c.submission.Problem, c.judge.Builder.ExtraMemory
	if problem.Interactor == nil {
		return nil
	}
	return trial.CheckMemory(c.judge.Runner, c.withRefereeMemory(problem), extra(parts[solution].request), extra(parts[interactor].request))
}

func testField(i int, name string) string  { return fmt.Sprintf("problem.tests[%d].%s", i, name) }
func groupField(i int, name string) string { return fmt.Sprintf("problem.groups[%d].%s", i, name) }

func invalid(field, format string, args ...any) *api.Error {
	return refusal(api.CodeInvalidRequest, field, format, args...)
}

func refusal(code api.ErrorCode, field, format string, args ...any) *api.Error {
	return &api.Error{Code: code, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}

// moved returns the same refusal for another field.
func moved(err *api.Error, field string) *api.Error {
	return &api.Error{Code: err.Code, Field: field, Message: field + strings.TrimPrefix(err.Message, err.Field)}
}
