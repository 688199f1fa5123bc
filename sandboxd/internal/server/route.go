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

// addRoutes lists the whole API.
func (s *Server) addRoutes() {
	const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	s.route("/metrics", methods{get: s.getMetrics})
	s.route("/v1/status", methods{get: answer(s, s.getStatus)})
	s.route("/v1/backup", methods{get: checkQuery(s.getBackup)})
	s.route("/v1/languages", methods{get: answer(s, s.getLanguages)})
	s.route("/v1/languages/{id}", methods{get: answer(s, s.getDefinition)})

	s.route("/v1/files", methods{post: s.postFile})
	s.route("/v1/files/{id}", methods{get: s.getFile, del: s.deleteFile})

	s.route("/v1/runs", methods{post: answerBody(s, s.postRun)})
	s.route("/v1/pipelines", methods{post: answerBody(s, s.postPipeline)})
	s.route("/v1/executions", methods{post: answerBody(s, s.postExecution)})

	s.route("/v1/submissions", methods{get: answer(s, s.listSubmissions), post: s.acknowledge(s.submit, s.replyWhenDone), del: answer(s, s.eraseTenant)})
	s.route("/v1/submissions/{id}", methods{get: s.ifVisible(s.sharingResult(s.getSubmission)), del: s.ifVisible(checkQuery(s.sharingResult(s.deleteSubmission)))})
	s.route("/v1/submissions/{id}/events", methods{get: s.ifVisible(checkQuery(s.sharingResult(s.getEvents)))})
	s.route("/v1/submissions/{id}/record", methods{get: s.ifVisible(checkQuery(s.sharingResult(answer(s, s.getRecord)))), del: s.ifVisible(checkQuery(s.deleteRecord))})
	s.route("/v1/submissions/{id}/request", methods{get: s.ifVisible(checkQuery(s.getRequest))})
	s.route("/v1/submissions/{id}/replay", methods{post: s.ifVisible(s.acknowledge(s.submitReplay, s.replyComparison))})
	s.route("/v1/submissions/{id}/comparison", methods{get: s.ifVisible(checkQuery(s.getComparison))})

	s.route("/v1/images", methods{get: checkQuery(answer(s, s.listImages)), post: s.forOperators(s.importImage)})
	s.route("/v1/images/{ref}", methods{get: checkQuery(answer(s, s.getImage)), del: s.forOperators(s.removeImage)})
	s.route("/v1/images/{ref}/tags", methods{post: s.forOperators(checkQuery(answerBody(s, s.tagImage)))})
	s.route("/v1/images/{ref}/export", methods{get: checkQuery(s.exportImage)})

	s.route("/v1/boxes/{id}", methods{put: s.onBox(s.putBox), get: s.onBox(s.getBox), del: s.onBox(s.deleteBox)})
	s.route("/v1/boxes/{id}/runs", methods{post: s.onBox(s.postBoxRun)})

	s.route("/v1/workspaces", methods{post: checkQuery(s.postWorkspace), get: checkQuery(answer(s, s.listWorkspaces))})
	s.route("/v1/workspaces/{id}", methods{get: checkQuery(answer(s, s.getWorkspace)), del: checkQuery(s.deleteWorkspace)})
	s.route("/v1/workspaces/{id}/fork", methods{post: checkQuery(s.forkWorkspace)})
	s.route("/v1/workspaces/{id}/stop", methods{post: checkQuery(answer(s, s.stopWorkspace))})
	s.route("/v1/workspaces/{id}/start", methods{post: checkQuery(answer(s, s.startWorkspace))})
	s.route("/v1/workspaces/{id}/commit", methods{post: s.forOperators(checkQuery(s.commitWorkspace))})
	s.route("/v1/workspaces/{id}/exec", methods{post: checkQuery(s.postCommand)})
	s.route("/v1/workspaces/{id}/files", methods{get: checkQuery(s.getWorkspaceFiles, "path"), put: checkQuery(s.putWorkspaceFiles, "path")})

	own := s.ifOwnWorkspace
	s.route("/v1/workspaces/{id}/ports/{port}", methods{post: own(checkQuery(s.connectPort))})
	s.route("/v1/workspaces/{id}/terminals", methods{post: own(checkQuery(s.postTerminal)), get: own(checkQuery(answer(s, s.listTerminals)))})
	s.route("/v1/workspaces/{id}/terminals/{terminal}", methods{del: own(checkQuery(s.closeTerminal))})
	s.route("/v1/workspaces/{id}/terminals/{terminal}/attach", methods{post: own(s.attachTerminal)})
	s.route("/v1/workspaces/{id}/terminals/{terminal}/recording", methods{get: own(checkQuery(s.getRecording)), del: own(checkQuery(s.deleteRecording))})
}

// answer makes a handler that replies with the JSON of what do returns.
func answer[Out any](s *Server, do func(*http.Request) (Out, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		out, err := do(r)
		if err != nil {
			return err
		}
		return s.reply(w, http.StatusOK, &out)
	}
}

// answerBody is answer for a request with a JSON body, which counts against the budget until the reply is sent.
func answerBody[In, Out any](s *Server, do func(*http.Request, *In) (Out, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		held := claim{budget: &s.bodies}
		defer held.release()
		var in In
		if err := s.readJSON(w, r, &in, &held); err != nil {
			return err
		}
		return answer(s, func(r *http.Request) (Out, error) { return do(r, &in) })(w, r)
	}
}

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
		if strings.HasPrefix(pattern, "/v1/workspaces/{id}") { // The request may have its name.
			r.SetPathValue("id", s.cfg.Workspaces.Resolve(r.Context(), callerOf(r).actingUID(), r.PathValue("id")))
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
	defer s.recoverPanic(w, r)
	if r.ContentLength != 0 {
		// net/http drains a body that the handler ignored, and must not wait for ever.
		s.extendRead(w)
	}
	if !s.serving.TryRLock() {
		s.fail(w, r, refuse.Request(api.CodeUnavailable, "%v", errShuttingDown))
		return
	}
	defer s.serving.RUnlock()

	if err := callerOf(r).refusal; err != nil {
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

func (s *Server) recoverPanic(w http.ResponseWriter, r *http.Request) {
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
