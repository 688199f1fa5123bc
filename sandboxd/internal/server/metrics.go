package server

import (
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

func (s *Server) metricsRoutes() {
	s.route("/metrics", methods{http.MethodGet: func(w http.ResponseWriter, r *http.Request) error {
		if s.cfg.Metrics == nil {
			return noRoute(r)
		}
		if callerOf(r).viewer != owner.Everyone {
			// The count of stored files would show whether an upload was new.
			return refuse.Request(api.CodeForbidden, "callers are kept apart, so only root and access.admin_group may read the metrics")
		}
		s.extendWrite(w)
		s.cfg.Metrics.ServeHTTP(w, r)
		return nil
	}})
}
