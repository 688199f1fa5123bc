package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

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

func (s *Server) listImages(*http.Request) (api.ImageList, error) {
	return api.ImageList{Images: s.cfg.Images.List()}, nil
}

func (s *Server) getImage(r *http.Request) (api.Image, error) {
	return s.cfg.Images.Get(r.PathValue("ref"))
}

func (s *Server) importImage(w http.ResponseWriter, r *http.Request) error {
	values, err := query(r, "tag")
	if err != nil {
		return err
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

func (s *Server) tagImage(r *http.Request, body *api.ImageTag) (api.Image, error) {
	img, err := s.cfg.Images.Tag(r.PathValue("ref"), body.Tag)
	if err == nil {
		s.logImage(r, "image tagged", img.Digest, "tag", body.Tag)
	}
	return img, err
}

func (s *Server) removeImage(w http.ResponseWriter, r *http.Request) error {
	force, err := boolParameter(r, "force")
	if err != nil {
		return err
	}
	img, err := s.cfg.Images.Get(r.PathValue("ref"))
	if err != nil {
		return err
	}
	if err := s.cfg.Images.Remove(string(img.Digest), force); err != nil {
		return err
	}
	s.logImage(r, "image removed", img.Digest, "forced", force)
	return s.replyEmpty(w)
}

// logImage says who changed the images, since that decides what a contest is judged in.
func (s *Server) logImage(r *http.Request, what string, digest api.ImageDigest, key string, value any) {
	s.cfg.Log.Info(what, "digest", digest, key, value, "uid", callerOf(r).uid)
}

func (s *Server) exportImage(w http.ResponseWriter, r *http.Request) error {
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
	if err := held.Export(deadlineWriter{s, w}); err != nil {
		s.cfg.Log.Warn("export broken off", "error", err)
		// The status is already sent. Aborting leaves out the last chunk, so the client sees that the
		// body is incomplete.
		panic(http.ErrAbortHandler)
	}
	return nil
}

// deadlineWriter gives each write a stall time-out of its own.
type deadlineWriter struct {
	server *Server
	to     http.ResponseWriter
}

func (p deadlineWriter) Write(data []byte) (int, error) {
	p.server.extendWrite(p.to)
	return p.to.Write(data)
}
