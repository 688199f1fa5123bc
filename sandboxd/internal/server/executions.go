package server

import (
	"context"
	"net/http"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// maxExecutions bounds those under way, since the queue never refuses a build.
const maxExecutions = 256

// Executor builds a program and runs it once. It refuses a request with an *api.Error.
type Executor interface {
	Execute(context.Context, *api.Execution) (api.ExecutionResult, error)
}

func (s *Server) executionRoutes() {
	underWay := make(chan struct{}, maxExecutions)
	s.route("/v1/executions", methods{http.MethodPost: func(w http.ResponseWriter, r *http.Request) error {
		held := claim{budget: &s.bodies}
		defer held.release()
		var execution api.Execution
		if err := s.readJSON(w, r, &execution, &held); err != nil {
			return err
		}
		select {
		case underWay <- struct{}{}:
			defer func() { <-underWay }()
		default:
			return &api.Error{Code: api.CodeQueueFull, Message: "too many executions are under way", RetryAfter: api.Duration(time.Second)}
		}
		result, err := s.cfg.Executions.Execute(r.Context(), &execution)
		if err != nil {
			return err
		}
		return s.reply(w, http.StatusOK, &result)
	}})
}
