package pipeline

import (
	"cmp"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// validate checks all of a pipeline but what runner.Prepare does.
func validate(p *api.Pipeline, maxOutput api.Size) *api.Error {
	switch {
	case len(p.Runs) == 0:
		return refuse.Invalid("runs", "must list at least one run")
	case len(p.Runs) > api.MaxPipelineRuns:
		return refuse.Invalid("runs", "has %d runs; the most is %d", len(p.Runs), api.MaxPipelineRuns)
	case len(p.Pipes) > api.MaxPipes:
		return refuse.Invalid("pipes", "has %d pipes; the most is %d", len(p.Pipes), api.MaxPipes)
	}
	if refusal := cmp.Or(runner.CheckScheduling(p.Tenant, p.Priority), runner.CheckShare(p.Share)); refusal != nil {
		return refusal
	}
	for i, run := range p.Runs {
		if run.Tenant != "" {
			return refuse.Invalid(refuse.Index("runs", i)+".tenant", "set it on the pipeline instead")
		}
		if run.Priority != "" {
			return refuse.Invalid(refuse.Index("runs", i)+".priority", "set it on the pipeline instead")
		}
		if run.Share != 0 {
			return refuse.Invalid(refuse.Index("runs", i)+".share", "set it on the pipeline instead")
		}
		// The search for deadlocks takes pipes to be all that can wake a waiting run.
		if run.Network != "" && run.Network != api.NetworkNone {
			return refuse.Invalid(refuse.Index("runs", i)+".network", "a run in a pipeline has no network")
		}
	}
	used := make(map[api.Endpoint]string, 2*len(p.Pipes))
	for i, pipe := range p.Pipes {
		from, to := fmt.Sprintf("pipes[%d].from", i), fmt.Sprintf("pipes[%d].to", i)
		if refusal := cmp.Or(checkEndpoint(p, from, pipe.From, used), checkEndpoint(p, to, pipe.To, used)); refusal != nil {
			return refusal
		}
		switch {
		case pipe.Record < 0 || pipe.Record > maxOutput:
			return refuse.Invalid(refuse.Index("pipes", i)+".record_bytes", "must be from 0 to %d", maxOutput)
		case pipe.From.FD == 2 && p.Runs[pipe.From.Run].MergeStderr:
			return refuse.Invalid(refuse.Index("runs", pipe.From.Run)+".merge_stderr", "must be left out, because %s is this run's standard error", from)
		case pipe.From.FD == 0:
			return refuse.Invalid(from+".fd", "0 is standard input, which a run reads; from is the end that writes")
		case pipe.To.FD == 1 || pipe.To.FD == 2:
			return refuse.Invalid(to+".fd", "%d is an output, which a run writes; to is the end that reads", pipe.To.FD)
		case pipe.To.FD == 0 && !p.Runs[pipe.To.Run].Stdin.IsZero():
			return refuse.Invalid(refuse.Index("runs", pipe.To.Run)+".stdin", "must be left out, because %s is this run's standard input", to)
		}
	}
	return nil
}

// checkEndpoint adds a valid endpoint to used.
func checkEndpoint(p *api.Pipeline, field string, end api.Endpoint, used map[api.Endpoint]string) *api.Error {
	switch {
	case end.Run < 0 || end.Run >= len(p.Runs):
		return refuse.Invalid(field+".run", "must be from 0 to %d, not %d", len(p.Runs)-1, end.Run)
	case end.FD < 0 || end.FD > api.MaxFD:
		return refuse.Invalid(field+".fd", "must be from 0 to %d, not %d", api.MaxFD, end.FD)
	case used[end] != "":
		return refuse.Invalid(field, "descriptor %d of run %d is already %s", end.FD, end.Run, used[end])
	}
	used[end] = field
	return nil
}
