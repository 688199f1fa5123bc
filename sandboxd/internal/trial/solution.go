package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/runner"
)

func (t *Trial) solutionRun(args []string) (api.Run, *api.Error) {
	problem := t.cfg.Problem
	run, refusal := t.cfg.Solution.Run(problem.Limits, problem.ExactLimits, args)
	if refusal != nil {
		return api.Run{}, refusal
	}
	run.Seccomp = cmp.Or(problem.Seccomp, run.Seccomp)
	run.CountInstructions = problem.CountInstructions
	if problem.OutputFile != "" && problem.Limits.Disk == 0 {
		// The file must be able to pass the output limit, or it would be cut off unnoticed.
		run.Limits.Disk = min(run.Limits.Disk+run.Limits.Output, t.cfg.Runner.Limits.Max.Disk)
	}
	run.Limits = cmp.Or(t.cfg.Applied, run.Limits)
	return run, nil
}

// launchSolution describes the solution's box, but for its input and output.
func (a *attempt) launchSolution() *launch {
	run, refusal := a.solutionRun(a.test.Args)
	run.Limits.CPU, run.Limits.Wall = a.extended.CPU, a.extended.Wall
	a.last, a.stdout, a.stderr = api.Result{}, nil, &excerpt{}
	l := &launch{run: run, at: runner.Placement{CPUs: a.cpus, User: a.cfg.SolutionUser, Stderr: a.stderr}}
	if refusal != nil {
		l.err = refusal
	}
	for name, source := range a.test.Files {
		l.addFile(name, data{source: source})
	}
	return l
}

// record notes how the solution's run went.
func (a *attempt) record(result api.Result) {
	result.Stderr = a.stderr.output()
	a.cfg.Solution.Explain(&result)
	if a.cfg.Problem.Rerun != nil {
		// In an interaction, real time is not all the solution's own.
		result, a.nearMiss = holdTo(a.limits, result, a.interactor == nil)
	}
	a.last, a.usage = result, mostOf(a.usage, result.Usage)
}

// mostOf takes the larger of each figure, since limits apply to each pass.
func mostOf(a, b api.Usage) api.Usage {
	return api.Usage{
		CPU:                 max(a.CPU, b.CPU),
		Wall:                max(a.Wall, b.Wall),
		Memory:              max(a.Memory, b.Memory),
		CPUWait:             api.OptionalDuration{Value: max(a.CPUWait.Value, b.CPUWait.Value), Known: a.CPUWait.Known || b.CPUWait.Known},
		Throttled:           max(a.Throttled, b.Throttled),
		VoluntarySwitches:   max(a.VoluntarySwitches, b.VoluntarySwitches),
		InvoluntarySwitches: max(a.InvoluntarySwitches, b.InvoluntarySwitches),
		Instructions:        max(a.Instructions, b.Instructions),
	}
}

// batch is a pass in which the solution runs to its end before anything is checked.
func (a *attempt) batch(ctx context.Context) (ruling, error) {
	problem, l := a.cfg.Problem, a.launchSolution()
	defer l.close()
	if problem.InputFile == "" {
		l.setStdin(a.input)
	} else {
		l.addFile(problem.InputFile, a.input)
	}
	a.stdout = &excerpt{}
	output := outputFile{name: problem.OutputFile, limit: a.limits.Output, content: a.newSpool()}
	if output.name == "" {
		l.at.Stdout = io.MultiWriter(a.stdout, output.content)
	} else {
		l.vacate(output.name)
		l.at.Stdout, l.at.Harvest = a.stdout, output.harvest
	}

	outcome, err := l.execute(ctx, a.cfg.Runner)
	if err != nil {
		return ruling{}, err
	}
	if output.tooLarge && yieldsToOutputLimit(outcome.Status) {
		outcome.Status = api.StatusOutputLimit
		outcome.Message = fmt.Sprintf("wrote more than %v to %s", output.limit, output.name)
	}
	a.record(outcome.Result)
	switch {
	case a.last.Status != api.StatusOK:
		return failed(a.last), nil
	case output.missing != "":
		return rejected(fmt.Sprintf("the output file %s is missing: %s", output.name, output.missing)), nil
	}
	r, err := a.check(ctx, output.content)
	if r.verdict == api.VerdictWrongAnswer && outcome.DiskFull {
		r.message += fmt.Sprintf("; the program hit the disk limit of %v", a.limits.Disk)
	}
	return r, err
}

// yieldsToOutputLimit follows the order of api.Status.
func yieldsToOutputLimit(status api.Status) bool {
	switch status {
	case api.StatusTimeLimit, api.StatusWallLimit, api.StatusRuntimeError, api.StatusOK:
		return true
	}
	return false
}

// outputFile is a file that a program is to leave in its box.
type outputFile struct {
	name    string
	limit   api.Size
	content *spool
	// missing says why there is no such file.
	missing  string
	tooLarge bool
}

func (o *outputFile) harvest(box *isolate.Box) error {
	file, err := box.Open(o.name)
	if fault, ok := errors.AsType[*isolate.FileError](err); ok {
		// A sparse file can be larger than its box, which then refuses to open it.
		o.missing, o.tooLarge = fault.Reason, strings.Contains(fault.Reason, "disk limit")
		return nil
	} else if err != nil {
		return err
	}
	info, err := file.Stat()
	if o.tooLarge = err == nil && api.Size(info.Size()) > o.limit; err != nil || o.tooLarge {
		return errors.Join(err, file.Close())
	}
	return o.content.take(file)
}
