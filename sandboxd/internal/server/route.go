package server

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// handler answers a request, or returns an error before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

// methods holds the handlers of one path, by HTTP method.
type methods map[string]handler

// route registers a path. Methods are matched here because ServeMux would
// refuse a wrong one in plain text.
func (s *Server) route(pattern string, table methods) {
	if get, ok := table[http.MethodGet]; ok {
		table[http.MethodHead] = get
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(table)), ", ")
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		handle, ok := table[r.Method]
		if !ok {
			w.Header().Set("Allow", allowed)
			s.fail(w, r, refuse.Request(api.CodeMethodNotAllowed, "%s takes %s, not %.20q", pattern, allowed, r.Method))
			return
		}
		err := handle(w, r)
		if r.Method == http.MethodDelete {
			s.logRemoval(r, err)
		}
		if err != nil {
			s.fail(w, r, err)
		}
	})
}

// logRemoval says who erased, cancelled or deleted something, or tried to.
func (s *Server) logRemoval(r *http.Request, err error) {
	who, outcome := callerOf(r), "done"
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		outcome = string(refusal.Code)
	} else if err != nil {
		outcome = string(api.CodeInternal)
	}
	log := s.cfg.Log.With("path", fmt.Sprintf("%.200s", r.URL.Path))
	if tenant := r.URL.Query().Get("tenant"); tenant != "" {
		log = log.With("tenant", fmt.Sprintf("%.*s", api.MaxTenantBytes, tenant))
	}
	log.Info("delete request", "uid", who.uid, "outcome", outcome, "pid", who.pid)
}

// dispatch does what every request needs, and passes it to its route.
func (s *Server) dispatch(w http.ResponseWriter, r *http.Request) {
	defer s.survivePanic(w, r)
	if r.ContentLength != 0 {
		// net/http drains a body that the handler ignored, and must not wait for ever.
		s.extendRead(w)
	}
	if !s.serving.TryRLock() {
		s.fail(w, r, refuse.Request(api.CodeUnavailable, "%v", errShuttingDown))
		return
	}
	defer s.serving.RUnlock()

	if err := admitted(r.Context()); err != nil {
		w.Header().Set("Connection", "close")
		s.fail(w, r, err)
		return
	}
	// ServeMux would answer these with a redirect or in plain text.
	if p := r.URL.Path; !path.IsAbs(p) || path.Clean(p) != p {
		s.fail(w, r, noRoute(r))
		return
	}
	if startsPrograms(r) {
		if !s.runs.enter() {
			// A retry on a new connection waits in systemd's socket for the next daemon.
			w.Header().Set("Connection", "close")
			s.fail(w, r, refuse.Request(api.CodeUnavailable, "%v", errShuttingDown))
			return
		}
		defer s.runs.inside.Done()
	}
	s.mux.ServeHTTP(w, r)
}

func (s *Server) survivePanic(w http.ResponseWriter, r *http.Request) {
	cause := recover()
	if cause == nil {
		return
	}
	if cause == http.ErrAbortHandler {
		panic(cause)
	}
	s.cfg.Log.Error("handler panicked", "path", r.URL.Path, "panic", fmt.Sprint(cause), "stack", string(debug.Stack()))
	w.Header().Set("Connection", "close")
	s.fail(w, r, refuse.Request(api.CodeInternal, "the daemon failed on this request; its log has the details"))
}

func noRoute(r *http.Request) error {
	return refuse.Request(api.CodeNotFound, "there is no route %.200q", r.URL.Path)
}
