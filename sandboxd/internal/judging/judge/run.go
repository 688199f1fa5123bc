package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

// Progress hears of a case as it runs. Its methods are called one at a time, in
// this order, and must not block. A case that ends early may omit the first two.
type Progress interface {
	// Started says that the submission has stopped waiting for its first core.
	Started()
	Compiled(result *api.Result, cached bool)
	// Tested is called once for each test, in the problem's order.
	Tested(api.TestResult)
}

// hearing is one run of a case.
type hearing struct {
	*Case
	progress Progress
	report   api.Report
	details  discloser
	// start and announce tell progress of the start and of the build, once each.
	start, announce func()
}

// Run builds and judges the submission. Whatever goes wrong is in the report,
// whose id, state and times are left to the caller. If ctx ends first, the
// verdict is cancelled.
func (c *Case) Run(ctx context.Context, progress Progress) api.Report {
	h := &hearing{Case: c, progress: progress, report: c.Outline(), start: sync.OnceFunc(progress.Started)}
	h.announce = sync.OnceFunc(func() {
		if h.report.Compile != nil {
			h.start()
			progress.Compiled(h.report.Compile, h.report.CompileCached)
		}
	})
	err := h.hear(ctx)
	h.announce()
	for i := len(h.report.Tests); i < len(c.plan.tests); i++ {
		h.publish(i, c.plan.skipped(i))
	}
	c.plan.score(&h.report)

	early, isRuling := errors.AsType[*ruling](err)
	switch {
	case err == nil:
		h.report.Notes = c.notes(&h.report)
	case isRuling:
		h.report.Verdict, h.report.Message = early.verdict, early.message
	case ctx.Err() != nil:
		h.report.Verdict, h.report.Message = api.VerdictCancelled, context.Cause(ctx).Error()
	default:
		c.judge.Runner.Log.Error("submission failed", "tenant", c.submission.Tenant, "error", err)
		h.report.Verdict, h.report.Message = api.VerdictInternalError, err.Error()
	}
	return h.report
}

// ruling is a verdict that is reached before any test runs.
type ruling struct {
	verdict api.Verdict
	message string
}

func (r *ruling) Error() string { return r.message }

// hear returns nil if the tests decide the verdict.
func (h *hearing) hear(ctx context.Context) (err error) {
	defer h.survive(&err)
	if err := ctx.Err(); err != nil {
		return err
	}
	defer queue.Expect(ctx, 0)
	var built programs
	defer built.close()
	defer h.provenance.note(&built)
	if err := h.build(ctx, &built); err != nil {
		return err
	}
	problem, applied := h.terms()
	tests, refusal := trial.New(trial.Config{
		Runner: h.judge.Runner, Scratch: h.judge.Scratch, Problem: h.withRefereeMemory(problem), Applied: applied,
		Solution: built[solution].program, SolutionUser: built[solution].user,
		Checker: built[checker].program, CheckerUser: built[checker].user,
		Interactor: built[interactor].program, InteractorUser: built[interactor].user,
	})
	if refusal != nil {
		return &ruling{api.VerdictJudgeError, refusal.Message}
	}
	h.report.Limits = tests.Limits()
	h.provenance.Seccomp = cmp.Or(problem.Seccomp, built[solution].program.Seccomp(), protocol.DefaultPolicy)
	h.noteTerms(problem)

	queue.Expect(ctx, len(h.plan.tests))
	// More workers than fit on the cores would only lengthen the queue.
	workers := max(1, h.judge.Runner.Queue.Stats().Total/max(1, tests.Demand().Cores))
	judge := func(ctx context.Context, i int) api.TestResult {
		result, err := h.test(ctx, tests, &built, i)
		if err != nil {
			return api.TestResult{Verdict: api.VerdictInternalError, Message: err.Error()}
		}
		return result
	}
	if !h.plan.run(ctx, workers, judge, h.publish) {
		return ctx.Err()
	}
	return nil
}

// test judges one test on cores of its own.
func (h *hearing) test(ctx context.Context, tests *trial.Trial, built *programs, i int) (_ api.TestResult, err error) {
	defer h.survive(&err)
	demand := tests.Demand()
	demand.Tenant, demand.Priority = h.submission.Tenant, cmp.Or(h.submission.Priority, api.PriorityLive)
	demand.Memory += tests.Copied(&h.plan.tests[i])
	demand.Admitted = true
	lease, err := h.judge.Runner.Queue.Acquire(ctx, demand)
	if err != nil {
		return api.TestResult{}, fmt.Errorf("lease cores: %w", err)
	}
	defer lease.Release()
	h.start()
	h.announce()
	verify := watch(h.judge.Runner.Store, storedFiles(&h.plan.tests[i], built))
	result := tests.Judge(ctx, &h.plan.tests[i], h.plan.worth(i), lease.CPUs())
	return result, verify()
}

func (h *hearing) publish(i int, result api.TestResult) {
	h.announce()
	result = h.details.disclose(&h.plan.tests[i], result)
	h.report.Tests = append(h.report.Tests, result)
	h.progress.Tested(result)
}

// survive turns a panic into *err, so that one submission cannot end the others.
// It must be deferred directly.
func (c *Case) survive(err *error) {
	if cause := recover(); cause != nil {
		c.judge.Runner.Log.Error("judging panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
		*err = errors.New("the daemon failed on this submission; its log has the details")
	}
}
