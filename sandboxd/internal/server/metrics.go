package server

import "net/http"

func (s *Server) metricsRoutes() {
	s.route("/metrics", methods{http.MethodGet: func(w http.ResponseWriter, r *http.Request) error {
		if s.cfg.Metrics == nil {
			return noRoute(r)
		}
		s.extendWrite(w)
		s.cfg.Metrics.ServeHTTP(w, r)
		return nil
	}})
}
