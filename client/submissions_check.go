package client

import (
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
)

// checkSubmission refuses what JSON would silently change, as checkRun does.
func checkSubmission(s *api.Submission) error {
	var c checker
	c.sources("files", s.Files)
	c.text("main", s.Main)
	c.text("tenant", s.Tenant)
	p := &s.Problem
	c.times("problem.limits", p.Limits)
	c.sources("problem.grader.files", p.Grader.Files)
	c.text("problem.grader.main", p.Grader.Main)
	c.text("problem.input_file", p.InputFile)
	c.text("problem.output_file", p.OutputFile)
	c.program("problem.checker", &p.Checker.Program)
	if p.Interactor != nil {
		c.program("problem.interactor", &p.Interactor.Program)
	}
	for i := range p.Groups {
		c.text(fmt.Sprintf("problem.groups[%d].name", i), p.Groups[i].Name)
	}
	for i := range p.Tests {
		test, field := &p.Tests[i], fmt.Sprintf("problem.tests[%d]", i)
		c.text(field+".name", test.Name)
		c.text(field+".group", test.Group)
		c.source(field+".input", test.Input)
		c.source(field+".answer", test.Answer)
		c.list(field+".args", test.Args)
		c.list(field+".checker_args", test.CheckerArgs)
		c.sources(field+".files", test.Files)
	}
	return c.err
}

func (c *checker) program(field string, p *api.Program) {
	c.sources(field+".files", p.Files)
	c.text(field+".main", p.Main)
	c.list(field+".args", p.Args)
	c.times(field+".limits", p.Limits)
}

func (c *checker) sources(field string, files map[string]api.Source) {
	for name, source := range files {
		c.text(field, name)
		c.source(fmt.Sprintf("%s[%.80q]", field, name), source)
	}
}

func (c *checker) times(field string, limits api.Limits) {
	c.duration(field+".cpu_ms", limits.CPU)
	c.duration(field+".wall_ms", limits.Wall)
}
