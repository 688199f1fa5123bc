package server

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Runner runs one program. It refuses a request with an *api.Error.
type Runner interface {
	Run(context.Context, *api.Run) (api.Result, error)
}

// PipelineRunner runs programs joined by pipes. It refuses a request with an *api.Error.
type PipelineRunner interface {
	Run(context.Context, *api.Pipeline) (api.PipelineResult, error)
}

// maxExecutions bounds those under way for one owner, since the queue never refuses a build.
const maxExecutions = 256

// Executor builds a program and runs it once. It refuses a request with an *api.Error.
type Executor interface {
	Execute(context.Context, *api.Execution) (api.ExecutionResult, error)
}

func (s *Server) postRun(r *http.Request, run *api.Run) (result api.Result, err error) {
	who := callerOf(r)
	if err := cmp.Or(s.checkNetwork(who, run.Network), s.cfg.Store.CheckClaims(who.viewer, run)); err != nil {
		return result, err
	}
	// With the body read to its end, net/http ends the context on a disconnect.
	if result, err = s.cfg.Runner.Run(r.Context(), run); err != nil {
		return result, err
	}
	return result, s.claimOutputs(who, &result)
}

func (s *Server) postPipeline(r *http.Request, pipeline *api.Pipeline) (result api.PipelineResult, err error) {
	who := callerOf(r)
	if err := s.cfg.Store.CheckClaims(who.viewer, pipeline); err != nil {
		return result, err
	}
	result, err = s.cfg.Pipelines.Run(r.Context(), pipeline)
	for i := range result.Results {
		err = cmp.Or(err, s.claimOutputs(who, &result.Results[i]))
	}
	for _, recorded := range result.Recorded {
		err = cmp.Or(err, s.claimOutputs(who, &api.Result{Stdout: recorded}))
	}
	return result, err
}

func (s *Server) postExecution(r *http.Request, execution *api.Execution) (result api.ExecutionResult, err error) {
	who := callerOf(r)
	if err := s.cfg.Store.CheckClaims(who.viewer, execution); err != nil {
		return result, err
	}
	count, _ := s.executions.LoadOrStore(who.owner, new(atomic.Int64))
	underWay := count.(*atomic.Int64)
	defer underWay.Add(-1)
	if underWay.Add(1) > maxExecutions {
		return result, &api.Error{Code: api.CodeQueueFull, Message: "too many executions are under way", RetryAfter: api.Duration(time.Second)}
	}
	if result, err = s.cfg.Executions.Execute(r.Context(), execution); err != nil || result.Run == nil {
		return result, err
	}
	if result.Peer != nil {
		err = s.claimOutputs(who, result.Peer.Run)
	}
	return result, cmp.Or(err, s.claimOutputs(who, result.Run))
}

// claimOutputs gives the caller the files that its run has stored.
func (s *Server) claimOutputs(who caller, result *api.Result) error {
	ids := []api.FileID{result.Stdout.ID, result.Stderr.ID}
	for _, file := range result.Files {
		ids = append(ids, file.ID)
	}
	for _, id := range slices.DeleteFunc(ids, func(id api.FileID) bool { return id == "" }) {
		if err := s.cfg.Store.Claim(who.owner, id); err != nil {
			return s.storeRefusal(err, id)
		}
	}
	return nil
}
