package server

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/replay"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

func (s *Server) submissionRoutes() {
	s.route("/v1/submissions", methods{http.MethodGet: s.listSubmissions, http.MethodPost: s.postSubmission, http.MethodDelete: s.eraseTenant})
	s.route("/v1/submissions/{id}", methods{http.MethodGet: s.ifVisible(s.getSubmission), http.MethodDelete: s.ifVisible(s.deleteSubmission)})
	s.route("/v1/submissions/{id}/events", methods{http.MethodGet: s.ifVisible(s.getEvents)})
	s.route("/v1/submissions/{id}/record", methods{http.MethodGet: s.ifVisible(s.getRecord)})
}

// ifVisible comes before all else on a submission's route, so that no answer tells
// another caller's submission from one that does not exist.
func (s *Server) ifVisible(handle handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := s.cfg.Submissions.CheckVisible(callerOf(r).viewer, r.PathValue("id")); err != nil {
			return err
		}
		return handle(w, r)
	}
}

func (s *Server) postSubmission(w http.ResponseWriter, r *http.Request) error {
	wait, err := waitParameter(r)
	if err != nil {
		return err
	}
	submission, err := s.submit(w, r)
	if err != nil {
		return err
	}
	report := submission.Report()
	w.Header().Set("Location", "/v1/submissions/"+report.ID)
	if wait {
		return s.replyWhenDone(w, r, submission)
	}
	return s.reply(w, http.StatusAccepted, &report)
}

// submit holds the body only until it is on disk.
func (s *Server) submit(w http.ResponseWriter, r *http.Request) (*submissions.Submission, error) {
	from, err := origin(r)
	if err != nil {
		return nil, err
	}
	held := claim{budget: &s.bodies}
	defer held.release()
	var request api.Submission
	if err := s.readJSON(w, r, &request, &held); err != nil {
		return nil, err
	}
	if err := replay.CheckClaim(request.Original); err != nil {
		return nil, err
	}
	from.Check = func() error { return s.cfg.Store.CheckClaims(callerOf(r).viewer, &request) }
	return s.cfg.Submissions.Submit(&request, from)
}

func (s *Server) getSubmission(w http.ResponseWriter, r *http.Request) error {
	wait, err := waitParameter(r)
	if err != nil {
		return err
	}
	submission, err := s.cfg.Submissions.Find(r.PathValue("id"))
	if err != nil {
		return err
	}
	if wait {
		return s.replyWhenDone(w, r, submission)
	}
	return s.reply(w, http.StatusOK, new(submission.Report()))
}

func (s *Server) deleteSubmission(w http.ResponseWriter, r *http.Request) error {
	if _, err := query(r); err != nil {
		return err
	}
	submission, err := s.cfg.Submissions.Find(r.PathValue("id"))
	if err != nil {
		return err
	}
	submission.Cancel()
	return s.replyWhenDone(w, r, submission)
}

func (s *Server) replyWhenDone(w http.ResponseWriter, r *http.Request, submission *submissions.Submission) error {
	report, err := submission.Wait(r.Context())
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	if err != nil {
		// Only a client that closed its side for writing is left to read this.
		return refuse.Request(api.CodeUnavailable, "the connection was closed; submission %s goes on", submission.Report().ID)
	}
	return s.reply(w, http.StatusOK, &report)
}

func (s *Server) getEvents(w http.ResponseWriter, r *http.Request) error {
	if _, err := query(r); err != nil {
		return err
	}
	submission, err := s.cfg.Submissions.Find(r.PathValue("id"))
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	s.extendWrite(w)
	if r.Method == http.MethodHead {
		return nil
	}
	for event := range submission.Events(r.Context()) {
		line, err := encodeLine(&event)
		if err != nil {
			s.cfg.Log.Error("events broken off", "id", r.PathValue("id"), "error", err)
			break
		}
		// The time-out runs from each write, so a quiet stretch is no stall.
		s.extendWrite(w)
		if _, err := w.Write(line); err != nil || http.NewResponseController(w).Flush() != nil {
			break
		}
		if event.Kind == api.EventDone {
			return nil
		}
	}
	// The status has gone out. Without its last chunk, the stream cannot pass for complete.
	panic(http.ErrAbortHandler)
}

func waitParameter(r *http.Request) (bool, error) {
	values, err := query(r, "wait")
	switch wait := values.Get("wait"); {
	case err != nil || !values.Has("wait"):
		return false, err
	case wait != "true" && wait != "false":
		return false, refuse.Invalid("wait", "must be true or false")
	default:
		return wait == "true", nil
	}
}

// query returns the request's parameters, if each is known and given once.
func query(r *http.Request, known ...string) (url.Values, error) {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, refuse.Request(api.CodeInvalidRequest, "the query string is malformed: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(known, name) {
			return nil, refuse.Invalid(memberName(name), "unknown query parameter")
		}
		if len(values[name]) > 1 {
			return nil, refuse.Invalid(memberName(name), "is given twice")
		}
	}
	return values, nil
}
