package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Placement is what the caller of Execute provides. Every field is optional.
type Placement struct {
	// CPUs are the cores that the caller has leased.
	CPUs []int
	// User is who the program runs as. When nil, one is leased for this run alone.
	User *boxes.User
	// Stdin replaces the request's standard input. The caller closes it.
	Stdin *os.File
	// Stdout and Stderr take a stream that would otherwise be captured. It is
	// then empty in the result.
	Stdout, Stderr io.Writer
	// ExpectedOutput is about how much a right program prints. Memory for that much
	// is allocated before its clock starts.
	ExpectedOutput api.Size
	// NoNewFiles is as in isolate.Spec.
	NoNewFiles bool
	// Direct hands the program pipes to other programs, by number.
	Direct []boxapi.Descriptor
	// HeadOnly keeps no more of each stream than a result holds inline. It needs Watch.
	HeadOnly bool
	// Files are placed beside the request's. The caller closes them.
	Files []boxapi.File
	// Harvest is given the box after a run that was not cancelled, to take files
	// that need not be stored. Its error makes the run an internal_error.
	Harvest func(*boxes.Box) error
	// Watch is given the box just before it runs, so that another goroutine can
	// look at its threads. The box stays the job's.
	Watch func(*boxes.Box)
	// Ended is called exactly once, as soon as the cores are no longer needed,
	// which is before files are collected.
	Ended func()
}

// Verdict is a cause for cancelling the context of Execute, for a limit that
// the caller enforces. The run then gets this status instead of cancelled, and
// its output and files are kept as after any other limit.
type Verdict struct {
	Status  api.Status
	Message string
}

func (v *Verdict) Error() string { return v.Message }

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

// Execute runs the job in a fresh box. It may be called many times, also
// concurrently, until Close. A fault of ours is logged and has the status
// internal_error.
func (j *Job) Execute(ctx context.Context, at Placement) Outcome {
	start := time.Now()
	out := j.execute(ctx, at)
	if j.runner.OnRun != nil {
		j.runner.OnRun(out.Status, time.Since(start)-time.Duration(out.Usage.Wall))
	}
	return out
}

func (j *Job) execute(ctx context.Context, at Placement) (out Outcome) {
	ended := func() {}
	if at.Ended != nil {
		ended = sync.OnceFunc(at.Ended)
	}
	defer ended()

	var open inputs
	defer open.close()
	run, box, err := j.describe(at, &open)
	if err != nil {
		return j.Unfinished(ctx, err)
	}
	defer box.Close()
	if at.Watch != nil || j.network.Loopback() {
		if err := box.Take(ctx); err != nil {
			return j.Unfinished(ctx, err)
		}
	}
	proxy, err := j.network.Serve(box.Bind)
	if err != nil {
		return j.Unfinished(ctx, fmt.Errorf("serve network %q: %w", j.request.Network, err))
	}
	// However the run ends, what the program reached is reported.
	defer func(ctx context.Context) {
		proxy.Drain(ctx)
		out.Network = proxy.Report()
	}(ctx)
	if at.Watch != nil {
		at.Watch(box)
	}

	stdout, stderr := newCapture(j.runner.Store), newCapture(j.runner.Store)
	defer stdout.discard()
	defer stderr.discard()
	reply, err := runWithRetries(ctx, box, run, cmp.Or[io.Writer](at.Stdout, stdout), cmp.Or[io.Writer](at.Stderr, stderr))
	ended()
	ran := reply.Result
	if at.HeadOnly {
		stdout.Size, stderr.Size = api.Size(reply.Stdout.Size), api.Size(reply.Stderr.Size)
	}
	if err == nil {
		err = open.verify()
	}
	if err != nil {
		return j.Unfinished(ctx, err)
	}

	out = outcome(ran)
	out.Image = j.digest
	out.Stdout, out.Stderr = stdout.inline(ran.StdoutCut), stderr.inline(ran.StderrCut)
	if verdict, ok := errors.AsType[*Verdict](context.Cause(ctx)); ok {
		ctx = context.WithoutCancel(ctx)
		if ran.Status == boxapi.Cancelled {
			out.Status, out.Message = verdict.Status, verdict.Message
		}
	} else if ran.Status == boxapi.Cancelled {
		// The client may be gone and would never learn the ids, so nothing is stored.
		out.Message, out.Files = cancelMessage(ctx), j.uncollected()
		return out
	}
	if out.Stdout.ID, err = stdout.commit(); err != nil {
		return j.Unfinished(ctx, err)
	}
	if out.Stderr.ID, err = stderr.commit(); err != nil {
		return j.Unfinished(ctx, err)
	}
	if out.Files, err = j.collect(ctx, box); err != nil {
		return j.Unfinished(ctx, err)
	}
	if at.Harvest != nil {
		if err := at.Harvest(box); err != nil {
			return j.Unfinished(ctx, err)
		}
	}
	return out
}

func outcome(ran boxapi.Result) Outcome {
	return Outcome{
		Result: api.Result{
			Status:     api.Status(ran.Status),
			ExitCode:   ran.ExitCode,
			Signal:     ran.Signal,
			ExecFailed: ran.ExecFailed,
			Message:    ran.Message,
			Usage:      boxes.Usage(ran),
		},
		ProcessLimitHit: ran.ProcessLimitHit,
		DiskFull:        ran.DiskFull,
		MaxRSS:          api.Size(ran.MaxRSSBytes),
		EndedAt:         ran.Ended,
	}
}

// Unfinished is the outcome of a job that cause kept from running to its end: cancelled
// if cause is the end of ctx, and otherwise a logged internal_error.
func (j *Job) Unfinished(ctx context.Context, cause error) Outcome {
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

// collect stores the files that the request names. A failure that the program caused goes
// into that file's entry. A returned error is the daemon's fault.
func (j *Job) collect(ctx context.Context, box *boxes.Box) (map[string]api.Collected, error) {
	if len(j.request.Collect) == 0 {
		return nil, nil
	}
	files := make(map[string]api.Collected, len(j.request.Collect))
	for _, name := range j.request.Collect {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		stored, err := j.collectOne(box, name)
		if fault, ok := errors.AsType[*boxapi.FileError](err); ok {
			files[name] = api.Collected{Error: fault.Error(), TooLarge: fault.TooLarge}
		} else if errors.Is(err, store.ErrTooLarge) {
			files[name] = api.Collected{Error: "larger than the store allows", TooLarge: true}
		} else if err != nil {
			return nil, fmt.Errorf("collect %q: %w", name, err)
		} else {
			files[name] = api.Collected{ID: stored.ID, Size: stored.Size}
		}
	}
	return files, nil
}

func (j *Job) collectOne(box *boxes.Box, name string) (api.File, error) {
	file, err := box.Open(name)
	if err != nil {
		return api.File{}, err
	}
	defer func() { _ = file.Close() }()
	return j.runner.Store.Put(file)
}
