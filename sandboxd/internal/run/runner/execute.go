package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Placement is what the caller of Execute provides. Every field is optional.
type Placement struct {
	// CPUs are the cores that the caller has leased.
	CPUs []int
	// User is who the program runs as. When nil, one is leased for this run alone.
	User *isolate.User
	// Stdin replaces the request's standard input. The caller closes it.
	Stdin *os.File
	// Stdout and Stderr take a stream that would otherwise be captured. It is
	// then empty in the result.
	Stdout, Stderr io.Writer
	// ExpectedOutput is about how much a right program prints. Memory for that much
	// is allocated before its clock starts.
	ExpectedOutput api.Size
	// MergeStderr sends standard error to standard output.
	MergeStderr bool
	// Direct is as in isolate.Spec, for pipes between programs.
	Direct []isolate.Descriptor
	// Files are placed beside the request's. Their Content must be able to seek, and
	// the caller closes them.
	Files []isolate.File
	// Harvest is given the box after a run that was not cancelled, to take files
	// that need not be stored. Its error makes the run an internal_error.
	Harvest func(*isolate.Box) error
	// Watch is given the box just before it runs, so that another goroutine can
	// ask for its Threads. The box stays the job's.
	Watch func(*isolate.Box)
	// Ended is called exactly once, as soon as the cores are no longer needed,
	// which is before files are collected.
	Ended func()
}

// Outcome is a result, with what a judge needs to explain it.
type Outcome struct {
	api.Result
	// ProcessLimitHit says that a fork or a thread was refused.
	ProcessLimitHit bool
	// DiskFull says that the box had no space or no inodes left at the end.
	DiskFull bool
	// MaxRSS is the largest resident set of any one process.
	MaxRSS api.Size
	// EndedAt is the host's CLOCK_MONOTONIC when the program ended. It orders runs.
	EndedAt time.Duration
}

func (j *Job) execute(ctx context.Context, at Placement) (out Outcome) {
	ended := func() {}
	if at.Ended != nil {
		ended = sync.OnceFunc(at.Ended)
	}
	defer ended()

	var open inputs
	defer open.close()
	spec, err := j.spec(at, &open)
	if err != nil {
		return j.unfinished(ctx, err)
	}
	stdout, stderr := &capture{store: j.runner.Store}, &capture{store: j.runner.Store}
	defer stdout.discard()
	defer stderr.discard()
	if spec.Stdout == nil {
		spec.Stdout = stdout
	}
	if spec.Stderr == nil {
		spec.Stderr = stderr
	}
	spec.Redirect.StderrToStdout = at.MergeStderr

	j.planOutput(&spec, at)

	box, err := j.takeBox(ctx)
	if err != nil {
		return j.unfinished(ctx, err)
	}
	defer func() { box.Close() }()
	proxy, err := j.serveNetwork(box)
	if err != nil {
		return j.unfinished(ctx, err)
	}
	// However the run ends, what the program reached is reported.
	defer func(ctx context.Context) {
		proxy.Drain(ctx)
		out.Network = proxy.Report()
	}(ctx)
	if at.Watch != nil {
		spec.BeforeStart = func() { at.Watch(box) }
	}
	ran, err := box.Run(ctx, spec)
	for err != nil {
		if err = replanOutput(&spec, err); err != nil {
			break
		}
		box.Close()
		var next *isolate.Box
		if next, err = j.takeBox(ctx); err == nil {
			box = next
			ran, err = box.Run(ctx, spec)
		}
	}
	ended()
	if err == nil {
		err = open.verify()
	}
	if err != nil {
		return j.unfinished(ctx, err)
	}

	out = outcome(ran)
	out.Image = j.digest
	out.Stdout, out.Stderr = stdout.inline(ran.StdoutCut), stderr.inline(ran.StderrCut)
	if verdict, ok := errors.AsType[*Verdict](context.Cause(ctx)); ok {
		ctx = context.WithoutCancel(ctx)
		if ran.Status == isolate.Cancelled {
			out.Status, out.Message = verdict.Status, verdict.Message
		}
	} else if ran.Status == isolate.Cancelled {
		// Nobody may be left to learn the ids, so nothing is stored.
		out.Message, out.Files = cancelMessage(ctx), j.uncollected()
		return out
	}
	if out.Stdout.ID, err = stdout.commit(); err != nil {
		return j.unfinished(ctx, err)
	}
	if out.Stderr.ID, err = stderr.commit(); err != nil {
		return j.unfinished(ctx, err)
	}
	if out.Files, err = j.collect(ctx, box); err != nil {
		return j.unfinished(ctx, err)
	}
	if at.Harvest != nil {
		if err := at.Harvest(box); err != nil {
			return j.unfinished(ctx, err)
		}
	}
	return out
}

func (j *Job) takeBox(ctx context.Context) (*isolate.Box, error) {
	kind, err := j.kind()
	if err != nil {
		return nil, err
	}
	box, err := j.runner.Pool.Take(ctx, kind)
	if err != nil {
		return nil, fmt.Errorf("take a box: %w", err)
	}
	j.restock(kind)
	return box, nil
}

func outcome(ran isolate.Result) Outcome {
	return Outcome{
		Result: api.Result{
			Status:     api.Status(ran.Status),
			ExitCode:   ran.ExitCode,
			Signal:     ran.Signal,
			ExecFailed: ran.ExecFailed,
			Message:    ran.Message,
			Usage:      usage(ran),
		},
		ProcessLimitHit: ran.ProcessLimitHit,
		DiskFull:        ran.DiskFull,
		MaxRSS:          api.Size(ran.MaxRSSBytes),
		EndedAt:         ran.Ended,
	}
}

func usage(ran isolate.Result) api.Usage {
	return api.Usage{
		CPU:                 api.Duration(ran.CPU),
		Wall:                api.Duration(ran.Wall),
		Memory:              api.Size(ran.PeakMemoryBytes),
		CPUWait:             api.OptionalDuration{Value: api.Duration(max(ran.Waited, 0)), Known: ran.Waited >= 0},
		Throttled:           api.Duration(ran.Throttled),
		VoluntarySwitches:   ran.Switches.Voluntary,
		InvoluntarySwitches: ran.Switches.Involuntary,
		Instructions:        ran.Instructions,
	}
}

// unfinished is the outcome of a job that cause kept from having one of its own.
func (j *Job) unfinished(ctx context.Context, cause error) Outcome {
	empty := api.Output{Text: new("")}
	result := api.Result{ExitCode: -1, Stdout: empty, Stderr: empty, Files: j.uncollected(), Image: j.digest}
	if ctx.Err() != nil && (errors.Is(cause, ctx.Err()) || errors.Is(cause, context.Cause(ctx))) {
		result.Status, result.Message = api.StatusCancelled, cancelMessage(ctx)
	} else {
		j.runner.Log.Error("run failed", "tenant", j.request.Tenant, "error", cause)
		result.Status, result.Message = api.StatusInternalError, cause.Error()
	}
	return Outcome{Result: result}
}

func cancelMessage(ctx context.Context) string {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, context.Canceled) {
		return "cancelled: " + cause.Error()
	}
	return "cancelled by the caller"
}

func (j *Job) uncollected() map[string]api.Collected {
	if len(j.request.Collect) == 0 {
		return nil
	}
	files := make(map[string]api.Collected, len(j.request.Collect))
	for _, name := range j.request.Collect {
		files[name] = api.Collected{Error: "the run did not finish"}
	}
	return files
}

// collect stores the files that the request names. What is the program's doing
// goes into that file's entry; an error is ours.
func (j *Job) collect(ctx context.Context, box *isolate.Box) (map[string]api.Collected, error) {
	if len(j.request.Collect) == 0 {
		return nil, nil
	}
	files := make(map[string]api.Collected, len(j.request.Collect))
	for _, name := range j.request.Collect {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		stored, err := j.collectOne(box, name)
		if fault, ok := errors.AsType[*isolate.FileError](err); ok {
			files[name] = api.Collected{Error: fault.Error()}
		} else if errors.Is(err, store.ErrTooLarge) {
			files[name] = api.Collected{Error: "larger than the store allows"}
		} else if err != nil {
			return nil, fmt.Errorf("collect %q: %w", name, err)
		} else {
			files[name] = api.Collected{ID: stored.ID, Size: stored.Size}
		}
	}
	return files, nil
}

func (j *Job) collectOne(box *isolate.Box, name string) (api.File, error) {
	file, err := box.Open(name)
	if err != nil {
		return api.File{}, err
	}
	defer func() { _ = file.Close() }()
	return j.runner.Store.Put(file)
}
