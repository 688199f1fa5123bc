package server

import (
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

func (s *Server) languageRoutes() {
	s.route("/v1/languages", methods{http.MethodGet: s.getLanguages})
}

func (s *Server) getLanguages(w http.ResponseWriter, r *http.Request) error {
	values, err := query(r, "image")
	if err != nil {
		return err
	}
	var languages []api.Language
	if !values.Has("image") {
		languages = s.cfg.Languages(r.Context())
	} else if languages, err = s.cfg.ImageLanguages(r.Context(), values.Get("image")); err != nil {
		return err
	}
	if r.Context().Err() != nil {
		// The list would call sound toolchains unavailable.
		return refuse.Request(api.CodeUnavailable, "the request was cancelled while versions were being read")
	}
	return s.reply(w, http.StatusOK, api.LanguageList{Languages: languages})
}
