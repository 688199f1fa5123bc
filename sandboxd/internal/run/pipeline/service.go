package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Service runs the pipelines that clients ask for. It is safe for concurrent use.
type Service struct {
	Runner *runner.Runner
}

// Run validates request, waits for the cores of all its runs and runs them, each
// under a UID of its own. An *api.Error says that it was refused. When ctx ends
// first, the runs that are left have the status cancelled.
func (s Service) Run(ctx context.Context, request *api.Pipeline) (api.PipelineResult, error) {
	if refusal := validate(request, s.Runner.Limits.Max.Output); refusal != nil {
		return api.PipelineResult{}, refusal
	}
	var plan Plan
	demand := queue.Demand{Tenant: request.Tenant, Priority: cmp.Or(request.Priority, api.PriorityLive), Share: request.Share}
	hostCores := s.Runner.Queue.Stats().Total
	for i, run := range request.Runs {
		run.Tenant, run.Priority = request.Tenant, request.Priority
		job, err := s.Runner.Prepare(&run)
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			return api.PipelineResult{}, refuse.Below(refuse.Index("runs", i), refusal)
		} else if err != nil {
			return api.PipelineResult{}, fmt.Errorf("runs[%d]: %w", i, err)
		}
		defer job.Close()
		own := job.Demand()
		if own.Cores > hostCores {
			return api.PipelineResult{}, refuse.Invalid(refuse.Index("runs", i)+".limits.cpus", "%v", queue.ErrTooLarge)
		}
		demand.Cores = min(demand.Cores+own.Cores, hostCores)
		demand.MinCores = max(demand.MinCores, own.Cores)
		demand.Memory += own.Memory
		demand.Output += job.Limits().Output
		plan.Members = append(plan.Members, Member{Job: job})
	}
	var recorders []*runner.Recorder
	recording := slices.ContainsFunc(request.Pipes, func(p api.Pipe) bool { return p.Record > 0 })
	for i, p := range request.Pipes {
		plan.Links = append(plan.Links, Link{Pipe: p})
		if recording {
			recorders = append(recorders, s.Runner.Record(p.Record))
		}
		if p.Record > 0 {
			plan.Links[i].Tap = recorders[i]
		}
	}

	// One lease for all: pipelines that each held a part could wait for ever.
	lease, err := s.Runner.Queue.Acquire(ctx, demand)
	switch {
	case err == nil:
	case errors.Is(err, queue.ErrTooLarge), errors.Is(err, queue.ErrMemory):
		return api.PipelineResult{}, refuse.Invalid("runs", "%v", err)
	case ctx.Err() != nil:
		var result api.PipelineResult
		for i, m := range plan.Members {
			result.Results = append(result.Results, m.Job.Unfinished(ctx, err).Result)
			result.Order = append(result.Order, i)
		}
		return result, nil
	default:
		return api.PipelineResult{}, fmt.Errorf("lease cores: %w", err)
	}
	defer lease.Release()
	place(plan.Members, lease)

	ran := Execute(ctx, plan)
	result := api.PipelineResult{Order: ran.Order, Deadlock: ran.Deadlock}
	for _, outcome := range ran.Outcomes {
		result.Results = append(result.Results, outcome.Result)
	}
	for i, recorder := range recorders {
		output, failure := recorder.Output()
		if result.Recorded = append(result.Recorded, output); failure != nil {
			err = fmt.Errorf("record pipes[%d]: %w", i, failure)
		}
	}
	return result, err
}

// place gives each member cores of its own if the lease has enough, and otherwise
// lets all share them. The last member to end releases the lease.
func place(members []Member, lease *queue.Lease) {
	cpus, wanted := lease.CPUs(), 0
	for _, m := range members {
		wanted += m.Job.Limits().CPUs
	}
	shared := wanted > len(cpus)
	var ended atomic.Int64
	for i := range members {
		at := &members[i].At
		if at.CPUs = cpus; !shared {
			own := members[i].Job.Limits().CPUs
			at.CPUs, cpus = cpus[:own], cpus[own:]
		}
		at.Ended = func() {
			if ended.Add(1) == int64(len(members)) {
				lease.Release()
			}
		}
	}
}
