package server

import "net/http"

func (s *Server) statusRoutes() {
	s.route("/v1/status", methods{http.MethodGet: s.getStatus})
}

func (s *Server) getStatus(w http.ResponseWriter, r *http.Request) error {
	who := callerOf(r)
	status := s.cfg.Status(who.viewer)
	status.Networks = s.networksOf(who)
	return s.reply(w, http.StatusOK, status)
}
