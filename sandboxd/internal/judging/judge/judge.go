// Package judge takes one submission from its request to its final report.
//
//	c, err := j.Accept(&submission) // validates, and pins stored files
//	...
//	defer c.Close()
//	report := c.Run(ctx, progress)
//
// Tests run on as many cores as are free, and the report is the one that running
// them in order would give. A Case follows from its api.Submission and its
// Limits, so a submission that has waited or was interrupted can be resumed.
package judge

import (
	"cmp"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Judge is safe for concurrent use. Every field is required.
type Judge struct {
	Runner  *runner.Runner
	Builder *build.Builder
	// Scratch is a directory for outputs that wait for their checker.
	Scratch string
}

// Case is a valid submission whose stored files cannot be deleted until Close.
type Case struct {
	judge      *Judge
	submission *api.Submission
	limits     records.Limits
	language   string
	plan       *plan
	pins       store.Pins
	provenance Provenance
	// images has each program's, or nil for the host's root.
	images [roles]runner.Image
	// resumed says that the submission has been accepted before.
	resumed bool
}

// Accept checks all of a submission, and refuses it with an *api.Error; any other
// error is ours. It names the tests that have no name, and replaces the tags of
// images with digests. The caller closes the case,
// and leaves submission alone until then.
func (j *Judge) Accept(submission *api.Submission) (*Case, error) {
	return j.accept(&Case{submission: submission, limits: j.limits()})
}

func (j *Judge) accept(c *Case) (*Case, error) {
	c.judge = j
	if refusal := c.validate(); refusal != nil {
		return nil, refusal
	}
	if err := cmp.Or(c.pinFiles(), c.pinImages()); err != nil {
		c.Close()
		return nil, err
	}
	// The builder reads stored sources, so it comes after the pins.
	if refusal := c.checkPrograms(); refusal != nil {
		c.Close()
		return nil, refusal
	}
	return c, nil
}

// Outline returns the part of the report that is known before anything runs.
func (c *Case) Outline() api.Report {
	return api.Report{
		Language: c.language,
		Image:    digestOf(c.images[solution]),
		Total:    len(c.plan.tests),
		MaxScore: c.plan.root().shownMost(), Unbounded: c.plan.root().unbounded(),
		Minimize: c.submission.Problem.Minimize,
		Tests:    []api.TestResult{},
	}
}

// Close unpins the submission's stored files and images.
func (c *Case) Close() { c.pins.Release() }

// The programs of a submission, in the order in which their faults are reported.
const (
	solution = iota
	checker
	interactor
	scorer
	roles
)

func roleName(role int) string {
	return [roles]string{"solution", "checker", "interactor", "scorer"}[role]
}

// part is one program to build.
type part struct {
	// field is the program's place in the request; the solution's is empty.
	field   string
	request build.Request
}

// parts returns the programs by role, with nil for those that the problem lacks.
func (c *Case) parts() [roles]*part {
	s := c.submission
	var parts [roles]*part
	for role, p := range ownPrograms(&s.Problem) {
		field := "problem." + roleName(role)
		if role == solution {
			field, p = "", solutionProgram(s)
		}
		if p == nil {
			continue
		}
		parts[role] = &part{field, build.Request{
			Language: p.Language, Files: p.Files, Main: p.Main, Flags: p.CompileArgs,
			Image: c.images[role], ProblemImage: s.Problem.Image != "", Deterministic: s.Problem.Deterministic,
			Tenant: s.Tenant, Priority: cmp.Or(s.Priority, api.PriorityLive), Contestant: role == solution,
			Earlier: s.Original.Toolchain(roleName(role)),
		}}
	}
	return parts
}
