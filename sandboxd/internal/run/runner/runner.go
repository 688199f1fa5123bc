// Package runner turns an api.Run into an api.Result.
//
//	result, err := runs.Run(ctx, &request) // err is a refusal; the result may be internal_error
//
// A caller that leases its own cores, as a judge does, takes the steps itself:
//
//	job, err := runs.Prepare(&request) // validates, and pins stored files
//	...
//	defer job.Close()
//	outcome := job.Execute(ctx, runner.Placement{CPUs: lease.CPUs(), User: user})
package runner

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Runner runs programs, and is safe for concurrent use. Every field up to Log is required.
type Runner struct {
	Monitor  *boxes.Monitor
	Store    *store.Store
	Queue    *queue.Queue
	Policies Policies
	Limits   config.Limits
	Log      *slog.Logger
	// Setup has the host's root and the filters of Policies. Nil means those of the daemon's start.
	Setup *boxes.Setup
	// Images pins an image by tag or digest, or refuses with an *api.Error. Nil means that there are none.
	Images func(ref string) (Image, error)
	// Networks holds the allowlists. Nil means that there are none.
	Networks *egress.Set
	// Stocks, if set, has boxes built ahead for images, deterministic runs and networks.
	Stocks *Stocks
	// NoCounter is why the host cannot count instructions, or nil if it can.
	NoCounter error
	// OnRun, if set, is told of each run, and how much longer it took than its program.
	OnRun func(status api.Status, overhead time.Duration)
}

// WithoutAllowlists returns a runner whose boxes reach nothing outside themselves, even if
// the operator has an allowlist that is called "unix".
func (r *Runner) WithoutAllowlists() *Runner {
	closed := *r
	closed.Networks = nil
	return &closed
}

// Run validates request, waits for its cores and runs it. An *api.Error says that
// it was refused. When ctx ends first, the result's status is cancelled.
func (r *Runner) Run(ctx context.Context, request *api.Run) (api.Result, error) {
	return r.run(ctx, request, nil)
}

// RunAdmitted is Run for a step of work that was accepted earlier, and so waits however
// full the queue is. It calls started once it has its cores.
func (r *Runner) RunAdmitted(ctx context.Context, request *api.Run, started func()) (api.Result, error) {
	return r.run(ctx, request, started)
}

func (r *Runner) run(ctx context.Context, request *api.Run, started func()) (api.Result, error) {
	job, err := r.Prepare(request)
	if err != nil {
		return api.Result{}, err
	}
	defer job.Close()

	demand := job.Demand()
	demand.Output, demand.Admitted = job.limits.Output, started != nil
	lease, err := r.Queue.Acquire(ctx, demand)
	switch {
	case err == nil:
	case errors.Is(err, queue.ErrTooLarge):
		return api.Result{}, refuse.Invalid("limits.cpus", "%v", err)
	case errors.Is(err, queue.ErrMemory):
		return api.Result{}, refuse.Invalid("limits.memory_bytes", "with the copies of inline and writable files, %v", err)
	case ctx.Err() != nil:
		return job.Unfinished(ctx, err).Result, nil
	default:
		return api.Result{}, fmt.Errorf("lease cores: %w", err)
	}
	if started != nil {
		started()
	}
	return job.Execute(ctx, Placement{CPUs: lease.CPUs(), Ended: lease.Release, ExpectedOutput: job.expectedOutput()}).Result, nil
}
