package server

import (
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

func (s *Server) getStatus(r *http.Request) (api.HostStatus, error) {
	who := callerOf(r)
	status := s.cfg.Status(who.viewer)
	status.Networks = s.networksOf(who)
	return status, nil
}

func (s *Server) getLanguages(r *http.Request) (list api.LanguageList, err error) {
	values, err := query(r, "image")
	if values.Has("image") {
		list.Languages, err = s.cfg.ImageLanguages(r.Context(), values.Get("image"))
	} else if err == nil {
		list.Languages = s.cfg.Languages(r.Context())
	}
	if err == nil && r.Context().Err() != nil {
		// The probes were cut short, so the list would show working toolchains as unavailable.
		err = refuse.Request(api.CodeUnavailable, "the request was cancelled while versions were being read")
	}
	return list, err
}

func (s *Server) getDefinition(r *http.Request) (api.LanguageDefinition, error) {
	values, err := query(r, "image")
	if err != nil {
		return api.LanguageDefinition{}, err
	}
	return s.cfg.Definition(r.PathValue("id"), values.Get("image"))
}

func (s *Server) getMetrics(w http.ResponseWriter, r *http.Request) error {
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
}
