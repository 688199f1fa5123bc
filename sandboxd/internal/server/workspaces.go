package server

import (
	"cmp"
	"context"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

func (s *Server) workspaceRoutes() {
	s.route("/v1/workspaces", methods{http.MethodPost: asCaller(s.postWorkspace), http.MethodGet: asCaller(s.listWorkspaces)})
	s.route("/v1/workspaces/{id}", methods{http.MethodGet: asCaller(s.getWorkspace), http.MethodDelete: asCaller(s.deleteWorkspace)})
	s.route("/v1/workspaces/{id}/fork", methods{http.MethodPost: asCaller(s.forkWorkspace)})
	s.route("/v1/workspaces/{id}/exec", methods{http.MethodPost: asCaller(s.postCommand)})
	s.route("/v1/workspaces/{id}/files", methods{
		http.MethodGet: asCaller(s.getWorkspaceFiles, "path"),
		http.MethodPut: asCaller(s.putWorkspaceFiles, "path"),
	})
}

// asCaller passes on who asks, and refuses query parameters but those named.
func asCaller(handle func(http.ResponseWriter, *http.Request, uint32) error, parameters ...string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if _, err := query(r, parameters...); err != nil {
			return err
		}
		return handle(w, r, callerOf(r).actingUID())
	}
}

func (s *Server) postWorkspace(w http.ResponseWriter, r *http.Request, uid uint32) error {
	var spec api.WorkspaceSpec
	return s.makeWorkspace(w, r, &spec, func() (api.Workspace, error) {
		if err := s.checkNetwork(callerOf(r), spec.Network); err != nil {
			return api.Workspace{}, err
		}
		return s.cfg.Workspaces.Create(r.Context(), uid, &spec)
	})
}

func (s *Server) forkWorkspace(w http.ResponseWriter, r *http.Request, uid uint32) error {
	var fork api.WorkspaceFork
	return s.makeWorkspace(w, r, &fork, func() (api.Workspace, error) {
		// The grant on the parent's network may have been withdrawn since.
		parent, err := s.cfg.Workspaces.Get(uid, r.PathValue("id"))
		if err == nil {
			err = s.checkNetwork(callerOf(r), cmp.Or(fork.Network, parent.Network))
		}
		if err != nil {
			return api.Workspace{}, err
		}
		return s.cfg.Workspaces.Fork(r.Context(), uid, r.PathValue("id"), &fork)
	})
}

// makeWorkspace reads the body, which may be empty, into request, and replies with what create makes.
func (s *Server) makeWorkspace(w http.ResponseWriter, r *http.Request, request any, create func() (api.Workspace, error)) error {
	held := claim{budget: &s.bodies}
	defer held.release()
	data, err := readAll(s.body(w, r), r.ContentLength, &held)
	if err == nil && len(data) > 0 {
		err = decode(data, request)
	}
	if err != nil {
		return err
	}
	made, err := create()
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/v1/workspaces/"+made.ID)
	return s.reply(w, http.StatusCreated, &made)
}

func (s *Server) listWorkspaces(w http.ResponseWriter, _ *http.Request, uid uint32) error {
	return s.reply(w, http.StatusOK, api.WorkspaceList{Workspaces: s.cfg.Workspaces.List(uid)})
}

func (s *Server) getWorkspace(w http.ResponseWriter, r *http.Request, uid uint32) error {
	found, err := s.cfg.Workspaces.Get(uid, r.PathValue("id"))
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, &found)
}

func (s *Server) deleteWorkspace(w http.ResponseWriter, r *http.Request, uid uint32) error {
	if err := s.cfg.Workspaces.Delete(uid, r.PathValue("id")); err != nil {
		return err
	}
	s.extendWrite(w)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// inWorkspace calls use with a session, and a context that ends with the request or the workspace.
func (s *Server) inWorkspace(r *http.Request, uid uint32, use func(context.Context, *workspace.Session) error) error {
	session, err := s.cfg.Workspaces.Attach(uid, r.PathValue("id"))
	if err != nil {
		return err
	}
	defer session.Close()
	ctx, cancel := session.Context(r.Context())
	defer cancel()
	return use(ctx, session)
}
