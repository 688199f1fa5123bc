package server

import (
	"cmp"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
)

func (s *Server) runRoutes() {
	s.route("/v1/runs", methods{http.MethodPost: s.postRun})
}

func (s *Server) postRun(w http.ResponseWriter, r *http.Request) error {
	held := claim{budget: &s.bodies}
	defer held.release()
	var run api.Run
	if err := s.readJSON(w, r, &run, &held); err != nil {
		return err
	}
	who := callerOf(r)
	if err := cmp.Or(s.checkNetwork(who, run.Network), s.cfg.Store.CheckClaims(who.viewer, &run)); err != nil {
		return err
	}
	// With the body read to its end, net/http ends the context on a disconnect.
	result, err := s.cfg.Runner.Run(r.Context(), &run)
	if err == nil {
		err = s.claimOutputs(who, &result)
	}
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, &result)
}
