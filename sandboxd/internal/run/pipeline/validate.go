package pipeline

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// validate checks all of a pipeline but what runner.Prepare does.
func validate(p *api.Pipeline) *api.Error {
	switch {
	case len(p.Runs) == 0:
		return invalid("runs", "must list at least one run")
	case len(p.Runs) > api.MaxPipelineRuns:
		return invalid("runs", "has %d runs; the most is %d", len(p.Runs), api.MaxPipelineRuns)
	case len(p.Pipes) > api.MaxPipes:
		return invalid("pipes", "has %d pipes; the most is %d", len(p.Pipes), api.MaxPipes)
	}
	if refusal := runner.CheckScheduling(p.Tenant, p.Priority); refusal != nil {
		return refusal
	}
	for i, run := range p.Runs {
		if run.Tenant != "" {
			return invalid(runField(i)+".tenant", "set it on the pipeline instead")
		}
		if run.Priority != "" {
			return invalid(runField(i)+".priority", "set it on the pipeline instead")
		}
		// The search for deadlocks takes pipes to be all that can wake a waiting run.
		if run.Network != "" && run.Network != api.NetworkNone {
			return invalid(runField(i)+".network", "a run in a pipeline has no network")
		}
	}
	used := make(map[api.Endpoint]string, 2*len(p.Pipes))
	for i, pipe := range p.Pipes {
		from, to := fmt.Sprintf("pipes[%d].from", i), fmt.Sprintf("pipes[%d].to", i)
		if refusal := checkEndpoint(p, from, pipe.From, used); refusal != nil {
			return refusal
		}
		if refusal := checkEndpoint(p, to, pipe.To, used); refusal != nil {
			return refusal
		}
		switch {
		case pipe.From.FD == 0:
			return invalid(from+".fd", "0 is standard input, which a run reads; from is the end that writes")
		case pipe.To.FD == 1 || pipe.To.FD == 2:
			return invalid(to+".fd", "%d is an output, which a run writes; to is the end that reads", pipe.To.FD)
		case pipe.To.FD == 0 && !p.Runs[pipe.To.Run].Stdin.IsZero():
			return invalid(runField(pipe.To.Run)+".stdin", "must be left out, because %s is this run's standard input", to)
		}
	}
	return nil
}

// checkEndpoint adds a valid endpoint to used.
func checkEndpoint(p *api.Pipeline, field string, end api.Endpoint, used map[api.Endpoint]string) *api.Error {
	switch {
	case end.Run < 0 || end.Run >= len(p.Runs):
		return invalid(field+".run", "must be from 0 to %d, not %d", len(p.Runs)-1, end.Run)
	case end.FD < 0 || end.FD > api.MaxFD:
		return invalid(field+".fd", "must be from 0 to %d, not %d", api.MaxFD, end.FD)
	case used[end] != "":
		return invalid(field, "descriptor %d of run %d is already %s", end.FD, end.Run, used[end])
	}
	used[end] = field
	return nil
}

func runField(i int) string { return fmt.Sprintf("runs[%d]", i) }

// within moves an error about a run below the field that holds the run.
func within(field string, err error) error {
	refusal, ok := errors.AsType[*api.Error](err)
	if !ok {
		return fmt.Errorf("%s: %w", field, err)
	}
	moved := *refusal
	moved.Field = strings.TrimSuffix(field+"."+refusal.Field, ".")
	moved.Message = moved.Field + ": " + strings.TrimPrefix(refusal.Message, refusal.Field+": ")
	return &moved
}

func invalid(field, format string, args ...any) *api.Error {
	return &api.Error{Code: api.CodeInvalidRequest, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}
