package server

import (
	"context"
	"io"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

func (s *Server) commitWorkspace(w http.ResponseWriter, r *http.Request) error {
	held := claim{budget: &s.bodies}
	defer held.release()
	var commit api.WorkspaceCommit
	if err := s.readOptionalJSON(w, r, &commit, &held); err != nil {
		return err
	}
	var img api.Image
	err := s.inWorkspace(r, workspace.ForCommit, func(ctx context.Context, session *workspace.Session) (err error) {
		img, err = s.importRoot(ctx, session, commit.Tags)
		return err
	})
	if err != nil {
		return err
	}
	s.logImage(r, "workspace committed", img.Digest, "tags", commit.Tags)
	if err := s.cfg.Workspaces.Prepare(r.Context(), img.Digest); err != nil {
		s.cfg.Log.Warn("the image's first workspace will have to prepare it", "digest", img.Digest, "error", err)
	}
	return s.reply(w, http.StatusOK, &img)
}

// importRoot returns the error of whichever side failed first.
func (s *Server) importRoot(ctx context.Context, session *workspace.Session, tags []string) (api.Image, error) {
	archive, to := io.Pipe()
	packed := make(chan error, 1)
	go func() {
		err := session.PackImage(ctx, to)
		packed <- err
		_ = to.CloseWithError(err)
	}()
	img, err := s.cfg.Images.Import(ctx, archive, tags...)
	packFirst := len(packed) > 0 || ctx.Err() != nil
	_ = archive.Close()
	if cause := <-packed; err != nil && cause != nil && packFirst {
		err = cause
	}
	return img, err
}
