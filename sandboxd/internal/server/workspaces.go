package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

func (s *Server) postWorkspace(w http.ResponseWriter, r *http.Request) error {
	var spec api.WorkspaceSpec
	return s.makeWorkspace(w, r, &spec, func() (api.Workspace, error) {
		if err := s.checkNetwork(callerOf(r), spec.Network); err != nil {
			return api.Workspace{}, err
		}
		return s.cfg.Workspaces.Create(r.Context(), callerOf(r).actingUID(), &spec)
	})
}

func (s *Server) forkWorkspace(w http.ResponseWriter, r *http.Request) error {
	var fork api.WorkspaceFork
	return s.makeWorkspace(w, r, &fork, func() (api.Workspace, error) {
		// The grant on the parent's network may have been withdrawn since.
		parent, err := s.cfg.Workspaces.Get(callerOf(r).actingUID(), r.PathValue("id"))
		if err == nil {
			err = s.checkNetwork(callerOf(r), cmp.Or(fork.Network, parent.Network))
		}
		if err != nil {
			return api.Workspace{}, err
		}
		return s.cfg.Workspaces.Fork(r.Context(), callerOf(r).actingUID(), r.PathValue("id"), &fork)
	})
}

// makeWorkspace reads the body, which may be empty, into request, and replies with what create makes.
func (s *Server) makeWorkspace(w http.ResponseWriter, r *http.Request, request any, create func() (api.Workspace, error)) error {
	held := claim{budget: &s.bodies}
	defer held.release()
	if err := s.readOptionalJSON(w, r, request, &held); err != nil {
		return err
	}
	made, err := create()
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/workspaces/"+made.ID)
	return s.reply(w, http.StatusCreated, &made)
}

func (s *Server) listWorkspaces(r *http.Request) (api.WorkspaceList, error) {
	return api.WorkspaceList{Workspaces: s.cfg.Workspaces.List(callerOf(r).actingUID())}, nil
}

func (s *Server) getWorkspace(r *http.Request) (api.Workspace, error) {
	return s.cfg.Workspaces.Get(callerOf(r).actingUID(), r.PathValue("id"))
}

func (s *Server) stopWorkspace(r *http.Request) (api.Workspace, error) {
	return s.cfg.Workspaces.Stop(callerOf(r).actingUID(), r.PathValue("id"))
}

func (s *Server) startWorkspace(r *http.Request) (api.Workspace, error) {
	if err := s.inWorkspace(r, workspace.ForCommands, func(context.Context, *workspace.Session) error { return nil }); err != nil {
		return api.Workspace{}, err
	}
	return s.getWorkspace(r)
}

func (s *Server) deleteWorkspace(w http.ResponseWriter, r *http.Request) error {
	if err := s.cfg.Workspaces.Delete(callerOf(r).actingUID(), r.PathValue("id")); err != nil {
		return err
	}
	return s.replyEmpty(w)
}

// inWorkspace calls use with a session, and a context that ends with the request or when the workspace stops.
func (s *Server) inWorkspace(r *http.Request, purpose workspace.Purpose, use func(context.Context, *workspace.Session) error) error {
	session, err := s.cfg.Workspaces.Attach(r.Context(), callerOf(r).actingUID(), r.PathValue("id"), purpose)
	if err != nil {
		return err
	}
	defer session.Close()
	ctx, cancel := session.Context(r.Context())
	defer cancel()
	return use(ctx, session)
}
