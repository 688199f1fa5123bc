package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
)

// PipelineRunner runs programs joined by pipes. It refuses a request with an *api.Error.
type PipelineRunner interface {
	Run(context.Context, *api.Pipeline) (api.PipelineResult, error)
}

func (s *Server) pipelineRoutes(pipelines PipelineRunner) {
	s.route("/v1/pipelines", methods{http.MethodPost: func(w http.ResponseWriter, r *http.Request) error {
		held := claim{budget: &s.bodies}
		defer held.release()
		var pipeline api.Pipeline
		if err := s.readJSON(w, r, &pipeline, &held); err != nil {
			return err
		}
		who := callerOf(r)
		if err := s.cfg.Store.CheckClaims(who.viewer, &pipeline); err != nil {
			return err
		}
		result, err := pipelines.Run(r.Context(), &pipeline)
		for i := range result.Results {
			err = cmp.Or(err, s.claimOutputs(who, &result.Results[i]))
		}
		if err != nil {
			return err
		}
		return s.reply(w, http.StatusOK, &result)
	}})
}
