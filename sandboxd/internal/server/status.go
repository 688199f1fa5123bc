package server

import (
	"net/http"

	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
)

func (s *Server) statusRoutes() {
	s.route("/v1/status", methods{http.MethodGet: s.getStatus})
}

func (s *Server) getStatus(w http.ResponseWriter, _ *http.Request) error {
	return s.reply(w, http.StatusOK, s.cfg.Status(owner.Everyone))
}
