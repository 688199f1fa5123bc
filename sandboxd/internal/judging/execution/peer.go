package execution

import (
	"context"
	"errors"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/pipeline"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// executePair runs a program and its peer, joined by their standard streams.
func (s Service) executePair(ctx context.Context, e *api.Execution) (api.ExecutionResult, error) {
	peer := *e.Peer
	switch {
	case peer.Peer != nil || peer.Tenant != "" || peer.Priority != "":
		return api.ExecutionResult{}, refuse.Invalid("peer", "has no peer, tenant or priority of its own")
	case !e.Stdin.IsZero() || !peer.Stdin.IsZero() || e.MergeStderr || peer.MergeStderr:
		return api.ExecutionResult{}, refuse.Invalid("peer", "talks over the standard streams, so stdin and merge_stderr must be unset")
	}
	peer.Tenant, peer.Priority = e.Tenant, e.Priority
	var held store.Pins
	defer held.Release()
	first, err := s.checkAndBuild(ctx, e, &held)
	if err != nil {
		return api.ExecutionResult{}, err
	}
	second, err := s.checkAndBuild(ctx, &peer, &held)
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Field != "" {
		return api.ExecutionResult{}, refuse.Below("peer", refusal)
	} else if err != nil {
		return api.ExecutionResult{}, err
	}
	if !first.OK || !second.OK {
		return api.ExecutionResult{Compile: first.Compile, Peer: &api.ExecutionResult{Compile: second.Compile}}, nil
	}
	ran, err := pipeline.Service{Runner: s.Runner}.Run(ctx, &api.Pipeline{
		Runs: []api.Run{first.run, second.run}, Tenant: e.Tenant, Priority: e.Priority,
		Pipes: []api.Pipe{
			{From: api.Endpoint{Run: 0, FD: 1}, To: api.Endpoint{Run: 1, FD: 0}},
			{From: api.Endpoint{Run: 1, FD: 1}, To: api.Endpoint{Run: 0, FD: 0}},
		},
	})
	if err != nil {
		return api.ExecutionResult{}, err
	}
	result := first.explain(ran.Results[0])
	result.Peer = new(second.explain(ran.Results[1]))
	return result, nil
}
