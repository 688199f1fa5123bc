package execution

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/compare"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Single is a valid submission that has a single run. Its methods are those of judge.Case.
type Single struct {
	service    Service
	asked      *api.SingleRun
	plan       plan
	outline    api.Report
	provenance judge.Provenance
	pins       store.Pins
	// applied, in a replay, are the limits that the original had.
	applied api.Limits
}

// Accept is judge.Judge.Accept for a submission whose Run is set.
func (s Service) Accept(submission *api.Submission) (*Single, error) {
	if submission.Image == "" && submission.Original == nil {
		return s.accept(submission, s.Builder.DefaultImage(submission.Language))
	}
	return s.Resume(submission)
}

// Resume is Accept for a submission that has been accepted before, or that repeats one. If it
// names no image it stays on the host's root, whatever its language has come to name.
func (s Service) Resume(submission *api.Submission) (*Single, error) {
	return s.accept(submission, submission.Image)
}

func (s Service) accept(submission *api.Submission, image string) (*Single, error) {
	if refusal := judge.CheckRepeatable(submission, s.Runner); refusal != nil {
		return nil, refusal
	}
	c := &Single{service: s, asked: submission.Run}
	if o := judge.Repeated(submission); o != nil {
		c.asked, c.applied = new(*c.asked), o.Limits
		c.asked.Limits = cmp.Or(o.Environment.BaseLimits, c.asked.Limits)
	}
	if err := c.accept(submission, image); err != nil {
		c.Close()
		if refusal, ok := errors.AsType[*api.Error](err); ok && belongsToRun(refusal.Field) {
			err = refuse.Below("run", refusal)
		}
		return nil, err
	}
	return c, nil
}

// belongsToRun reports whether a field of an execution is one of SingleRun, and not of the submission.
func belongsToRun(field string) bool {
	return field != "" && !slices.ContainsFunc([]string{"language", "files", "main", "image", "problem", "tenant", "priority"},
		func(own string) bool { return strings.HasPrefix(field, own) })
}

func (c *Single) accept(s *api.Submission, image string) (err error) {
	run := c.asked
	if refusal := checkSingle(s); refusal != nil {
		return refusal
	}
	c.plan, err = c.service.checkIn(image, &api.Execution{
		Language: s.Language, Files: s.Files, Main: s.Main, Image: s.Image, Tenant: s.Tenant, Priority: s.Priority,
		CompileArgs: run.CompileArgs, Args: run.Args, Stdin: run.Stdin, Limits: run.Limits, ExactLimits: run.ExactLimits,
		CompileLimits: run.CompileLimits, MergeStderr: run.MergeStderr, Plain: run.Plain,
	}, &c.pins)
	if err != nil {
		return err
	}
	if id := run.Answer.ID; id != "" {
		if _, err := c.service.Runner.Store.Pin(&c.pins, id); err != nil {
			return store.FieldError("answer", id, err)
		}
	}
	// The digest is stored in place of a tag or of no image, and must choose the same definition.
	c.plan.request.ProblemImage, c.plan.request.Earlier = false, s.Original.Toolchain("solution")
	language, refusal := c.service.Builder.Check("", c.plan.request)
	if refusal != nil {
		return refusal
	}
	c.outline = api.Report{Language: language, Total: s.Tests(), MaxScore: float64(s.Tests()), Tests: []api.TestResult{}}
	if image := c.plan.request.Image; image != nil {
		c.outline.Image, s.Image = image.Digest(), string(image.Digest())
	}
	return nil
}

func checkSingle(s *api.Submission) *api.Error {
	run, problem := s.Run, s.Problem
	if problem.Name = ""; len(problem.Tests) == 0 {
		problem.Tests = nil
	}
	switch {
	case !reflect.ValueOf(problem).IsZero():
		return refuse.Invalid("problem", "may have only a name, because run takes its place")
	case run.Times < 0 || run.Times > api.MaxSingleRuns:
		return refuse.Invalid("times", "must be from 1 to %d", api.MaxSingleRuns)
	case run.ExtraCPU < 0:
		return refuse.Invalid("extra_cpu_ms", "must not be negative")
	}
	if err := compare.CheckLines(run.Mode, api.TokenOptions{}); err != nil {
		return refuse.Invalid("mode", "%v", err)
	}
	if run.Answer.IsZero() {
		return nil
	}
	return runner.CheckInput("answer", run.Answer)
}

// Outline returns the part of the report that is known before anything runs.
func (c *Single) Outline() api.Report { return c.outline }

// Limits returns the operator's limits, under which it is to run.
func (c *Single) Limits() records.Limits {
	l := c.service.Runner.Limits
	return records.Limits{Default: l.Default, Max: l.Max, Compile: l.Compile}
}

// Need is the cores and the memory of the run.
func (c *Single) Need() (cores int, memory api.Size) {
	policy := c.service.Runner.Limits
	limits, _ := policy.Resolve(c.asked.Limits) // Accept has checked them.
	if !c.asked.ExactLimits {
		limits.Memory = min(limits.Memory+c.service.Builder.ExtraMemory(c.plan.request), policy.Max.Memory)
	}
	limits = cmp.Or(c.applied, limits)
	return limits.CPUs, limits.Memory
}

// Provenance says what Run used.
func (c *Single) Provenance() judge.Provenance { return c.provenance }

// Close unpins the submission's files, its image and its program.
func (c *Single) Close() { c.pins.Release() }

// Run builds and runs the program. Whatever goes wrong is in the report.
func (c *Single) Run(ctx context.Context, progress judge.Progress) api.Report {
	report := c.outline
	err := c.buildAndRun(ctx, &report, progress)
	if err != nil && ctx.Err() != nil {
		report.Verdict, report.Message = api.VerdictCancelled, context.Cause(ctx).Error()
	} else if err != nil {
		c.service.Runner.Log.Error("submission failed", "tenant", c.plan.Tenant, "error", err)
		report.Verdict, report.Message = api.VerdictInternalError, err.Error()
	}
	for len(report.Tests) < report.Total {
		publish(&report, progress, api.TestResult{Verdict: api.VerdictSkipped})
	}
	return report
}

func publish(report *api.Report, progress judge.Progress, test api.TestResult) {
	test.Name = strconv.Itoa(len(report.Tests) + 1)
	if test.Verdict == api.VerdictAccepted {
		test.Credit, report.Passed, report.Score = 1, report.Passed+1, report.Score+1
	}
	report.Tests = append(report.Tests, test)
	progress.Tested(test)
}

func (c *Single) buildAndRun(ctx context.Context, report *api.Report, progress judge.Progress) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer queue.Expect(ctx, 0)
	start := sync.OnceFunc(progress.Started)
	c.plan.request.Started = start
	program, err := c.service.build(ctx, c.plan, &c.pins)
	if err != nil {
		return fmt.Errorf("build the program: %w", err)
	}
	c.record(program)
	report.Compile, report.CompileCached = program.Compile, program.Cached
	// A cached build took no core, so it is reported only when the run gets one.
	compiled := sync.OnceFunc(func() {
		if start(); program.Compile != nil {
			progress.Compiled(program.Compile, program.Cached)
		}
	})
	if !program.OK {
		compiled()
		report.Verdict, report.Message = api.VerdictCompileError, program.Failure()
		return nil
	}
	program.run.Limits = cmp.Or(c.applied, program.run.Limits)
	report.Limits = program.run.Limits
	program.run.Tenant, program.run.Priority = c.plan.Tenant, c.plan.Priority
	program.run.Limits.CPU += min(c.asked.ExtraCPU, c.service.Runner.Limits.Max.CPU-report.Limits.CPU)
	queue.Expect(ctx, report.Total)
	for last := false; !last; {
		result, err := c.service.Runner.RunAdmitted(ctx, &program.run, compiled)
		if err != nil {
			return err
		} else if result.Status == api.StatusCancelled || result.Status == api.StatusInternalError {
			return errors.New(result.Message)
		}
		test, err := c.decide(program.explain(result), report.Limits.CPU)
		if last = test.Verdict != api.VerdictAccepted || len(report.Tests)+1 == report.Total; last && err == nil {
			test.Stdout, test.Stderr = &result.Stdout, &result.Stderr
			err = c.keep(owner.From(ctx), result.Stdout.ID, result.Stderr.ID)
		}
		if err != nil {
			return err
		}
		report.Verdict = test.Verdict
		publish(report, progress, test)
	}
	return nil
}

func (c *Single) record(program built) {
	toolchain := program.Toolchain
	toolchain.Role = "solution"
	base, _ := c.service.Runner.Limits.Resolve(c.asked.Limits)
	c.provenance = judge.Provenance{Toolchains: []api.Toolchain{toolchain}, Builds: []string{program.Key}}
	if program.OK {
		policy := cmp.Or(program.Seccomp(), protocol.DefaultPolicy)
		c.provenance.Seccomp, c.provenance.SeccompHash, c.provenance.BaseLimits = policy, c.service.Runner.Policies[policy], base
	}
}

// decide gives a run its verdict.
func (c *Single) decide(ran api.ExecutionResult, cpuLimit api.Duration) (api.TestResult, error) {
	run := ran.Run
	test := api.TestResult{
		Verdict: api.Verdict(run.Status), Message: run.Message, Usage: run.Usage, ExitCode: run.ExitCode, Signal: run.Signal, ExecFailed: run.ExecFailed,
	}
	if run.Usage.CPU > cpuLimit && (run.Status == api.StatusOK || run.Status == api.StatusRuntimeError || run.Status == api.StatusTimeLimit) {
		test.Verdict, test.Message = api.VerdictTimeLimit, fmt.Sprintf("used more than %v of CPU time", cpuLimit)
		return test, nil
	} else if run.Status != api.StatusOK {
		return test, nil
	}
	switch mismatch, err := c.compare(run.Stdout); {
	case err != nil:
		return test, fmt.Errorf("compare the output with the answer: %w", err)
	case mismatch == nil:
		test.Verdict, test.Message = api.VerdictAccepted, ""
	case ran.Uncaught != "":
		test.Verdict, test.Message = api.Verdict(ran.Uncaught), "the runtime reported an uncaught error, and exited with code 0"
	default:
		test.Verdict, test.Message = api.VerdictWrongAnswer, mismatch.Message
	}
	return test, nil
}

func (c *Single) compare(stdout api.Output) (*compare.Mismatch, error) {
	if c.asked.Answer.IsZero() {
		return nil, nil
	}
	source := api.Stored(stdout.ID)
	if stdout.ID == "" {
		source = api.Bytes(stdout.Bytes())
	}
	output, releaseOutput, err := c.service.Runner.Store.OpenSource(source)
	if err != nil {
		return nil, err
	}
	defer releaseOutput()
	answer, releaseAnswer, err := c.service.Runner.Store.OpenSource(c.asked.Answer)
	if err != nil {
		return nil, err
	}
	defer releaseAnswer()
	return compare.Lines(output, answer, c.asked.Mode, api.TokenOptions{})
}

// keep makes the stored outputs their owner's, and as durable as the record that will name them.
func (c *Single) keep(who owner.ID, ids ...api.FileID) error {
	files := c.service.Runner.Store
	for _, id := range slices.DeleteFunc(ids, func(id api.FileID) bool { return id == "" }) {
		if err := errors.Join(files.Hold(&c.pins, id), files.Claim(who, id), files.Sync(id)); err != nil {
			return fmt.Errorf("keep the output: %w", err)
		}
	}
	return nil
}
