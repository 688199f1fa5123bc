package contract

import (
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
)

// CheckSubmission refuses what JSON would silently change, as CheckRun does.
func CheckSubmission(s *api.Submission) error {
	if err := api.CheckProblemName(s.Problem.Name); err != nil {
		return Invalid("problem.name", "%v", err)
	}
	if err := api.CheckLabels(s.Labels); err != nil {
		return Invalid("labels", "%v", err)
	}
	var c Checker
	c.Sources("files", s.Files)
	c.Text("main", s.Main)
	c.Text("tenant", s.Tenant)
	if run := s.Run; run != nil {
		c.List("run.compile_args", run.CompileArgs)
		c.List("run.args", run.Args)
		c.Source("run.stdin", run.Stdin)
		c.Source("run.answer", run.Answer)
		c.Times("run.limits", run.Limits)
		c.Times("run.compile_limits", run.CompileLimits)
		c.Text("run.memo", run.Memo)
	}
	p := &s.Problem
	c.Times("problem.limits", p.Limits)
	c.Sources("problem.grader.files", p.Grader.Files)
	c.Text("problem.grader.main", p.Grader.Main)
	c.Text("problem.grader.source_name", p.Grader.SourceName)
	c.List("problem.grader.compile_args", p.Grader.CompileArgs)
	c.Text("problem.input_file", p.InputFile)
	c.Text("problem.output_file", p.OutputFile)
	c.Program("problem.checker", &p.Checker.Program)
	if p.Interactor != nil {
		c.Program("problem.interactor", &p.Interactor.Program)
	}
	if p.Scorer != nil {
		c.Program("problem.scorer", p.Scorer)
	}
	if u := p.UnitTests; u != nil {
		c.List("problem.unit_tests.build", u.Build)
		c.List("problem.unit_tests.command", u.Command)
		c.List("problem.unit_tests.student_files", u.StudentFiles)
		c.Sources("problem.unit_tests.files", u.Files)
		for i, suite := range u.Suites {
			c.Sources(fmt.Sprintf("problem.unit_tests.suites[%d].files", i), suite.Files)
		}
	}
	for i := range p.Groups {
		c.List(fmt.Sprintf("problem.groups[%d].scorer_args", i), p.Groups[i].ScorerArgs)
		c.Text(fmt.Sprintf("problem.groups[%d].name", i), p.Groups[i].Name)
	}
	for i := range p.Tests {
		test, field := &p.Tests[i], fmt.Sprintf("problem.tests[%d]", i)
		c.Text(field+".name", test.Name)
		c.Text(field+".group", test.Group)
		c.Text(field+".output_name", test.OutputName)
		c.Duration(field+".cpu_ms", test.CPU)
		c.Source(field+".input", test.Input)
		c.Source(field+".answer", test.Answer)
		c.List(field+".args", test.Args)
		c.List(field+".checker_args", test.CheckerArgs)
		c.Sources(field+".files", test.Files)
	}
	return c.Err
}

func (c *Checker) Program(field string, p *api.Program) {
	c.Sources(field+".files", p.Files)
	c.Text(field+".main", p.Main)
	c.List(field+".args", p.Args)
	c.List(field+".compile_args", p.CompileArgs)
	c.Times(field+".limits", p.Limits)
}

func (c *Checker) Sources(field string, files map[string]api.Source) {
	for name, source := range files {
		c.Text(field, name)
		c.Source(fmt.Sprintf("%s[%.80q]", field, name), source)
	}
}

func (c *Checker) Times(field string, limits api.Limits) {
	c.Duration(field+".cpu_ms", limits.CPU)
	c.Duration(field+".wall_ms", limits.Wall)
}
