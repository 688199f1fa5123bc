package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/hostfault"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/trial"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

// Progress is told how a case advances. Its methods are called one at a time, in
// this order, and must not block. A case that ends early may omit the first two.
type Progress interface {
	// Started says that the submission has stopped waiting for its first core.
	Started()
	Compiled(result *api.Result, cached bool)
	// Tested is called once for each test, in the problem's order.
	Tested(api.TestResult)
}

// caseRun is the state of one call of Case.Run.
type caseRun struct {
	*Case
	progress Progress
	report   api.Report
	details  redactor
	tally    *tally
	patience *hostfault.Patience
	// start and reportBuild call Started and Compiled, at most once each.
	start, reportBuild func()
}

// Run builds and judges the submission. Whatever goes wrong is in the report,
// whose id, state and times are left to the caller. If ctx ends first, the
// verdict is cancelled.
func (c *Case) Run(ctx context.Context, progress Progress) api.Report {
	r := &caseRun{Case: c, progress: progress, report: c.Outline(), start: sync.OnceFunc(progress.Started)}
	r.reportBuild = sync.OnceFunc(func() {
		if r.report.Compile != nil {
			r.start()
			progress.Compiled(r.report.Compile, r.report.CompileCached)
		}
	})
	r.tally, r.patience = newTally(c.plan), hostfault.NewPatience(hostfault.Bound, c.judge.Runner.Log)
	err := r.buildAndTest(ctx)
	r.reportBuild()
	for i := len(r.report.Tests); i < len(c.plan.tests); i++ {
		r.publish(i, c.plan.skipped(i))
	}
	r.tally.fill(&r.report)

	early, isEarly := errors.AsType[*earlyVerdict](err)
	switch {
	case err == nil:
		r.report.Notes = append(r.report.Notes, c.notes(&r.report)...)
	case isEarly:
		r.report.Verdict, r.report.Message = early.verdict, early.message
	case ctx.Err() != nil:
		r.report.Verdict, r.report.Message = api.VerdictCancelled, context.Cause(ctx).Error()
	default:
		c.judge.Runner.Log.Error("submission failed", "tenant", c.submission.Tenant, "error", err)
		r.report.Verdict, r.report.Message = api.VerdictInternalError, err.Error()
	}
	return r.report
}

// earlyVerdict is a verdict that is reached before any test runs.
type earlyVerdict struct {
	verdict api.Verdict
	message string
}

func (e *earlyVerdict) Error() string { return e.message }

// buildAndTest returns nil if the tests decide the verdict, and otherwise why they do not.
func (r *caseRun) buildAndTest(ctx context.Context) (err error) {
	defer r.recoverPanic(&err)
	if err := ctx.Err(); err != nil {
		return err
	}
	defer queue.Expect(ctx, 0)
	if r.submission.Problem.UnitTests != nil {
		return r.buildAndTestUnits(ctx)
	}
	var built programs
	defer built.close()
	defer r.provenance.addPrograms(&built)
	prefetch, endPrefetch := r.prefetcher(ctx)
	defer endPrefetch()
	if err := r.build(ctx, &built, prefetch); err != nil {
		return err
	}
	problem, applied := r.effectiveProblem()
	tests, refusal := trial.New(trial.Config{
		Runner: r.judge.Runner, Scratch: r.judge.Scratch, Problem: r.withValidatorMemory(problem), Applied: applied,
		Source: trial.MainSource(r.submission), AppliedByRole: r.appliedByRole(),
		Submitted: r.submission.Files, Scorer: built[scorer].program, ScorerUser: built[scorer].user,
		Solution: built[solution].program, SolutionUser: built[solution].user,
		Checker: built[checker].program, CheckerUser: built[checker].user,
		Interactor: built[interactor].program, InteractorUser: built[interactor].user,
	})
	if refusal != nil {
		return &earlyVerdict{api.VerdictJudgeError, refusal.Message}
	}
	built.noteLimits(tests)
	r.report.Limits = tests.Limits()
	r.recordPolicy(problem, built[solution].program)

	queue.Expect(ctx, len(r.plan.tests))
	// More workers than fit on the cores would only lengthen the queue.
	workers := max(1, r.judge.Runner.Queue.Stats().Total/max(1, tests.Demand().Cores))
	shared := newSharing(r.plan, problem)
	judge := func(ctx context.Context, i int, ran func()) api.TestResult {
		result, err := shared.once(ctx, i, func() (trial.Outcome, error) { return r.retryTest(ctx, tests, &built, i, ran) })
		if err != nil {
			return api.TestResult{Verdict: api.VerdictInternalError, Message: err.Error()}
		}
		return r.plan.mark(i, result)
	}
	r.tally.scorer = func(args []string, parts []trial.Grade) trial.Grade {
		grade, err := r.retryScorer(ctx, tests, args, parts)
		if err != nil {
			return trial.Grade{Verdict: api.VerdictInternalError, Message: err.Error()}
		}
		return grade
	}
	return r.runPlan(ctx, workers, judge)
}

func (r *caseRun) runPlan(ctx context.Context, workers int, judge tester) error {
	if !r.plan.run(ctx, workers, judge, r.publish) || r.tally.faulted() && ctx.Err() != nil {
		return ctx.Err()
	}
	return nil
}

// lease waits for the cores and the memory of one test or scorer.
func (r *caseRun) lease(ctx context.Context, demand queue.Demand) (*queue.Lease, error) {
	demand.Tenant, demand.Priority = r.submission.Tenant, cmp.Or(r.submission.Priority, api.PriorityLive)
	demand.Admitted = true
	lease, err := r.judge.Runner.Queue.Acquire(ctx, demand)
	if err != nil {
		return nil, fmt.Errorf("lease cores: %w", err)
	}
	return lease, nil
}

// test judges one test on cores of its own.
func (r *caseRun) test(ctx context.Context, tests *trial.Trial, built *programs, i int, ran func()) (_ trial.Outcome, err error) {
	defer r.recoverPanic(&err)
	demand := tests.Demand()
	demand.Memory += tests.Copied(&r.plan.tests[i])
	lease, err := r.lease(ctx, demand)
	if err != nil {
		return trial.Outcome{}, err
	}
	defer func() { lease.Release() }()
	r.start()
	r.reportBuild()
	verify := watchForDamage(r.judge.Runner.Store, r.storedFiles(&r.plan.tests[i], built))
	result := tests.Judge(ctx, &r.plan.tests[i], r.plan.worth(i), trial.Cores{CPUs: lease.CPUs(), Done: func() {
		lease = lease.Shrink(demand.Output)
		ran()
	}})
	return result, verify()
}

func (r *caseRun) runScorer(ctx context.Context, tests *trial.Trial, args []string, parts []trial.Grade) (_ trial.Grade, err error) {
	defer r.recoverPanic(&err)
	lease, err := r.lease(ctx, tests.ScorerDemand())
	if err != nil {
		return trial.Grade{}, err
	}
	defer lease.Release()
	return tests.Score(ctx, args, parts, lease.CPUs())
}

func (r *caseRun) publish(i int, result api.TestResult) (failed []*group) {
	r.reportBuild()
	result = r.details.redact(&r.plan.tests[i], result)
	r.report.Tests = append(r.report.Tests, result)
	r.progress.Tested(result)
	return r.tally.add(i, result)
}

// recoverPanic turns a panic into *err, so that one submission cannot end the others.
// It must be deferred directly.
func (c *Case) recoverPanic(err *error) {
	if cause := recover(); cause != nil {
		c.judge.Runner.Log.Error("judging panicked", "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
		*err = errors.New("the daemon failed on this submission; its log has the details")
	}
}
