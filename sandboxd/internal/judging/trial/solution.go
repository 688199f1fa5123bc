package trial

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// solutionRun puts args before the test's own. Without a solution, the run has only limits.
func (t *Trial) solutionRun(test *api.Test, args ...string) (api.Run, *api.Error) {
	problem := t.cfg.Problem
	if t.cfg.Solution == nil {
		limits, refusal := t.cfg.Runner.Limits.Resolve(problem.Limits)
		return api.Run{Limits: limits}, refusal
	}
	taken := slices.AppendSeq([]string{problem.InputFile, problem.OutputFile}, maps.Keys(test.Files))
	if problem.TwoSteps {
		taken = append(taken, cmsInput)
	}
	run, refusal := t.cfg.Solution.Run(problem.Limits, problem.ExactLimits, slices.Concat(args, test.Args), taken)
	if refusal != nil {
		return api.Run{}, refusal
	}
	run.Seccomp = cmp.Or(problem.Seccomp, run.Seccomp)
	run.CountInstructions, run.Network = problem.CountInstructions, problem.Network
	if problem.OutputFile != "" && problem.Limits.Disk == 0 {
		// The file must be able to pass the output limit, or it would be cut off unnoticed.
		run.Limits.Disk = min(run.Limits.Disk+run.Limits.Output, t.cfg.Runner.Limits.Max.Disk)
	}
	run.Limits = cmp.Or(t.cfg.Applied, run.Limits)
	return run, nil
}

// lowered returns the trial for a test that may have limits of its own.
func (t *Trial) lowered(test *api.Test) (*Trial, *api.Error) {
	if test.CPU == 0 && test.Memory == 0 {
		return t, nil
	}
	cfg := t.cfg
	cfg.Problem, cfg.Applied = new(*cfg.Problem), api.Limits{}
	limits, refusal := cfg.Runner.Limits.Resolve(cfg.Problem.Limits)
	if refusal != nil {
		return nil, refusal
	}
	limits.CPU, limits.Memory = min(limits.CPU, cmp.Or(test.CPU, limits.CPU)), min(limits.Memory, cmp.Or(test.Memory, limits.Memory))
	limits.Stack = min(limits.Stack, limits.Memory)
	cfg.Problem.Limits = limits
	return New(cfg)
}

// launchSolution describes the solution's box, but for its input and output.
func (a *attempt) launchSolution(args ...string) *launch {
	run, refusal := a.solutionRun(a.test, args...)
	run.Limits.CPU, run.Limits.Wall = a.extended.CPU, a.extended.Wall
	a.last, a.stdout, a.stderr = api.Result{}, nil, newExcerpt()
	l := &launch{runs: a.cfg.Runner, run: run, at: runner.Placement{CPUs: a.cores.CPUs, User: a.cfg.SolutionUser, Stderr: a.stderr}}
	if refusal != nil {
		l.err = refusal
	}
	if l.at.NoNewFiles = a.cfg.Problem.NoNewFiles; l.at.NoNewFiles && a.cfg.Problem.OutputFile != "" {
		l.addFile(a.cfg.Problem.OutputFile, data{source: api.Text("")})
	}
	for name, source := range a.test.Files {
		l.addFile(name, data{source: source})
	}
	return l
}

// record notes how the solution's run went.
func (a *attempt) record(result api.Result) {
	result.Stderr = api.Output{Text: new(a.stderr.String()), Size: a.stderr.Size}
	a.cfg.Solution.Explain(&result)
	if a.cfg.Problem.Rerun != nil {
		// In an interaction, real time is not all the solution's own.
		result, a.nearMiss = applyLimits(a.limits, result, a.interactor == nil && !a.cfg.Problem.TwoSteps)
	}
	a.last, a.usage = result, maxUsage(a.usage, result.Usage)
}

// explainUncaught explains a rejected output by an error that the runtime reported
// before it exited with 0, as the JVM and Python do when a thread dies.
func (a *attempt) explainUncaught(r decision) decision {
	if r.verdict != api.VerdictWrongAnswer {
		return r
	}
	if status, message := a.cfg.Solution.Uncaught(a.last); status != "" {
		return decision{verdict: api.Verdict(status), message: message}
	}
	return r
}

// maxUsage takes the larger of each figure, since limits apply to each pass.
func maxUsage(a, b api.Usage) api.Usage {
	return api.Usage{
		CPU:                 max(a.CPU, b.CPU),
		Wall:                max(a.Wall, b.Wall),
		Memory:              max(a.Memory, b.Memory),
		MemoryEstimated:     a.MemoryEstimated || b.MemoryEstimated,
		CPUWait:             api.OptionalDuration{Value: max(a.CPUWait.Value, b.CPUWait.Value), Known: a.CPUWait.Known || b.CPUWait.Known},
		Throttled:           max(a.Throttled, b.Throttled),
		VoluntarySwitches:   max(a.VoluntarySwitches, b.VoluntarySwitches),
		InvoluntarySwitches: max(a.InvoluntarySwitches, b.InvoluntarySwitches),
		Instructions:        max(a.Instructions, b.Instructions),
	}
}
