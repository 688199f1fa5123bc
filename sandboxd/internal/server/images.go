package server

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

func (s *Server) imageRoutes() {
	s.route("/v1/images", methods{http.MethodGet: s.listImages, http.MethodPost: s.forOperators(s.importImage)})
	s.route("/v1/images/{ref}", methods{http.MethodGet: s.getImage, http.MethodDelete: s.forOperators(s.removeImage)})
	s.route("/v1/images/{ref}/tags", methods{http.MethodPost: s.forOperators(s.tagImage)})
	s.route("/v1/images/{ref}/export", methods{http.MethodGet: s.exportImage})
}

// forOperators refuses other callers before any of their request's body is read.
func (s *Server) forOperators(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		who := callerOf(r)
		switch group := s.cfg.Access.Operators; {
		case who.operator:
			return handle(w, r)
		case group == nil:
			return refuse.Request(api.CodeForbidden, "only root may change images, and uid %d is not root; images.group can admit others", who.uid)
		default:
			return refuse.Request(api.CodeForbidden, "only root and the group %s may change images, and uid %d is neither", group.Name, who.uid)
		}
	}
}

func (s *Server) listImages(w http.ResponseWriter, r *http.Request) error {
	if _, err := query(r); err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, api.ImageList{Images: s.cfg.Images.List()})
}

func (s *Server) getImage(w http.ResponseWriter, r *http.Request) error {
	if _, err := query(r); err != nil {
		return err
	}
	img, err := s.cfg.Images.Get(r.PathValue("ref"))
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, img)
}

func (s *Server) importImage(w http.ResponseWriter, r *http.Request) error {
	// Unlike other parameters, tag may repeat.
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return refuse.Request(api.CodeInvalidRequest, "the query string is malformed: %v", err)
	}
	for name := range values {
		if name != "tag" {
			return refuse.Invalid(memberName(name), "unknown query parameter")
		}
	}
	img, err := s.cfg.Images.Import(r.Context(), s.body(w, r), values["tag"]...)
	if errors.Is(err, context.Canceled) {
		return refuse.Request(api.CodeUnavailable, "the import was broken off: %v", context.Cause(r.Context()))
	} else if err != nil {
		return err
	}
	s.logImage(r, "image imported", img.Digest, "tags", values["tag"])
	return s.reply(w, http.StatusOK, img)
}

func (s *Server) tagImage(w http.ResponseWriter, r *http.Request) error {
	if _, err := query(r); err != nil {
		return err
	}
	held := claim{budget: &s.bodies}
	defer held.release()
	var body api.ImageTag
	if err := s.readJSON(w, r, &body, &held); err != nil {
		return err
	}
	img, err := s.cfg.Images.Tag(r.PathValue("ref"), body.Tag)
	if err != nil {
		return err
	}
	s.logImage(r, "image tagged", img.Digest, "tag", body.Tag)
	return s.reply(w, http.StatusOK, img)
}

func (s *Server) removeImage(w http.ResponseWriter, r *http.Request) error {
	values, err := query(r, "force")
	if err != nil {
		return err
	}
	force := values.Get("force") == "true"
	if values.Has("force") && !force && values.Get("force") != "false" {
		return refuse.Invalid("force", "must be true or false")
	}
	img, err := s.cfg.Images.Get(r.PathValue("ref"))
	if err != nil {
		return err
	}
	if err := s.cfg.Images.Remove(string(img.Digest), force); err != nil {
		return err
	}
	s.logImage(r, "image removed", img.Digest, "forced", force)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// logImage says who changed the images, since that decides what a contest is judged in.
func (s *Server) logImage(r *http.Request, what string, digest api.ImageDigest, key string, value any) {
	s.cfg.Log.Info(what, "digest", digest, key, value, "uid", callerOf(r).uid)
}

func (s *Server) exportImage(w http.ResponseWriter, r *http.Request) error {
	if _, err := query(r); err != nil {
		return err
	}
	held, err := s.cfg.Images.Acquire(r.PathValue("ref"))
	if err != nil {
		return err
	}
	defer held.Release()
	w.Header().Set("Content-Type", "application/x-tar")
	s.extendWrite(w)
	if r.Method == http.MethodHead {
		return nil
	}
	if err := held.Export(patientWriter{s, w}); err != nil {
		s.cfg.Log.Warn("export broken off", "error", err)
		// The status has gone out. Without its last chunk the body cannot pass for whole.
		panic(http.ErrAbortHandler)
	}
	return nil
}

// patientWriter gives each write a stall time-out of its own.
type patientWriter struct {
	server *Server
	to     http.ResponseWriter
}

func (p patientWriter) Write(data []byte) (int, error) {
	p.server.extendWrite(p.to)
	return p.to.Write(data)
}
