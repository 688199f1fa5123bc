package server

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// maxExecutions bounds those under way for one owner, since the queue never refuses a build.
const maxExecutions = 256

// Executor builds a program and runs it once. It refuses a request with an *api.Error.
type Executor interface {
	Execute(context.Context, *api.Execution) (api.ExecutionResult, error)
}

func (s *Server) executionRoutes() {
	var byOwner sync.Map // owner.ID -> *atomic.Int64
	s.route("/v1/executions", methods{http.MethodPost: func(w http.ResponseWriter, r *http.Request) error {
		held := claim{budget: &s.bodies}
		defer held.release()
		var execution api.Execution
		if err := s.readJSON(w, r, &execution, &held); err != nil {
			return err
		}
		who := callerOf(r)
		if err := s.cfg.Store.CheckClaims(who.viewer, &execution); err != nil {
			return err
		}
		count, _ := byOwner.LoadOrStore(who.owner, new(atomic.Int64))
		underWay := count.(*atomic.Int64)
		defer underWay.Add(-1)
		if underWay.Add(1) > maxExecutions {
			return &api.Error{Code: api.CodeQueueFull, Message: "too many executions are under way", RetryAfter: api.Duration(time.Second)}
		}
		result, err := s.cfg.Executions.Execute(r.Context(), &execution)
		if err == nil {
			err = s.claimOutputs(who, result.Run)
		}
		if err != nil {
			return err
		}
		return s.reply(w, http.StatusOK, &result)
	}})
}
