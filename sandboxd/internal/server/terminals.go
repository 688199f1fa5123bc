package server

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/asciicast"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

// ifOwnWorkspace refuses those who cannot use the path's workspace.
func (s *Server) ifOwnWorkspace(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := s.cfg.Workspaces.Check(callerOf(r).actingUID(), r.PathValue("id")); err != nil {
			return err
		}
		return handle(w, r)
	}
}

// postTerminal attaches to the terminal too, if the request asks for an upgrade.
func (s *Server) postTerminal(w http.ResponseWriter, r *http.Request) error {
	held := claim{budget: &s.bodies}
	defer held.release()
	var spec api.TerminalSpec
	if err := s.readOptionalJSON(w, r, &spec, &held); err != nil {
		return err
	}
	return s.inWorkspace(r, workspace.ForCommands, func(ctx context.Context, session *workspace.Session) error {
		viewer, err := s.terminals.Open(session, r.PathValue("id"), &spec)
		if err != nil {
			return err
		}
		held.release()
		if wantsFrames(r) {
			return s.streamTerminal(ctx, w, r, viewer)
		}
		viewer.Close()
		return s.reply(w, http.StatusOK, new(viewer.Terminal()))
	})
}

func (s *Server) attachTerminal(w http.ResponseWriter, r *http.Request) error {
	readOnly, err := boolParameter(r, "read_only")
	if err != nil {
		return err
	} else if !wantsFrames(r) {
		return refuse.Request(api.CodeInvalidRequest, "attaching needs the header Upgrade: %s", api.CommandProtocol)
	} else if r.ContentLength != 0 {
		return refuse.Request(api.CodeInvalidRequest, "attaching takes no body")
	}
	// The terminal comes first, so that a wrong name starts no workspace.
	viewer, err := s.terminals.Attach(r.PathValue("id"), r.PathValue("terminal"), readOnly)
	if err != nil {
		return err
	}
	defer viewer.Close()
	return s.inWorkspace(r, workspace.ForCommands, func(ctx context.Context, _ *workspace.Session) error { return s.streamTerminal(ctx, w, r, viewer) })
}

func (s *Server) listTerminals(r *http.Request) (api.TerminalList, error) {
	terminals, err := s.terminals.List(r.PathValue("id"))
	return api.TerminalList{Terminals: terminals}, err
}

func (s *Server) closeTerminal(w http.ResponseWriter, r *http.Request) error {
	if err := s.terminals.HangUp(r.PathValue("id"), r.PathValue("terminal")); err != nil {
		return err
	}
	return s.replyEmpty(w)
}

func (s *Server) getRecording(w http.ResponseWriter, r *http.Request) error {
	content, size, err := s.terminals.Recording(r.PathValue("id"), r.PathValue("terminal"))
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	w.Header().Set("Content-Type", asciicast.ContentType)
	w.Header().Set("Content-Length", strconv.FormatInt(int64(size), 10))
	_, _ = io.Copy(deadlineWriter{s, w}, content) // After a failure, the client sees that the body is short.
	return nil
}

func (s *Server) deleteRecording(w http.ResponseWriter, r *http.Request) error {
	if err := s.terminals.DeleteRecording(r.PathValue("id"), r.PathValue("terminal")); err != nil {
		return err
	}
	return s.replyEmpty(w)
}
