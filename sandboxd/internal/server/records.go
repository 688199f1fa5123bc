package server

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
)

// origin says who sent a submission, and under which idempotency key.
func origin(r *http.Request) (submissions.Origin, error) {
	who := callerOf(r)
	from := submissions.Origin{Caller: api.Caller{UID: who.uid, PID: who.pid}}
	var problem string
	switch keys := r.Header.Values(api.HeaderIdempotencyKey); {
	case len(keys) == 0:
		return from, nil
	case len(keys) > 1:
		problem = "is given twice"
	case keys[0] == "" || len(keys[0]) > api.MaxIdempotencyKeyBytes:
		problem = fmt.Sprintf("must have 1 to %d bytes", api.MaxIdempotencyKeyBytes)
	case strings.ContainsFunc(keys[0], func(r rune) bool { return r < ' ' || r > '~' }):
		problem = "must be printable ASCII"
	default:
		from.Key = keys[0]
		return from, nil
	}
	return from, &api.Error{Code: api.CodeInvalidRequest, Field: api.HeaderIdempotencyKey, Message: api.HeaderIdempotencyKey + ": " + problem}
}

func (s *Server) getRecord(w http.ResponseWriter, r *http.Request) error {
	if _, err := query(r); err != nil {
		return err
	}
	record, err := s.cfg.Submissions.Record(r.PathValue("id"))
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, &record)
}

func (s *Server) listSubmissions(w http.ResponseWriter, r *http.Request) error {
	values, err := query(r, "tenant", "since", "until", "limit", "cursor")
	if err != nil {
		return err
	}
	q := records.Query{Viewer: callerOf(r).viewer, Cursor: values.Get("cursor")}
	if values.Has("tenant") {
		q.Tenant = new(values.Get("tenant"))
	}
	if q.Since, err = timeParameter(values, "since"); err != nil {
		return err
	}
	if q.Until, err = timeParameter(values, "until"); err != nil {
		return err
	}
	if values.Has("limit") {
		if q.Limit, err = strconv.Atoi(values.Get("limit")); err != nil || q.Limit < 1 || q.Limit > api.MaxListLimit {
			return badParameter("limit", fmt.Sprintf("must be from 1 to %d", api.MaxListLimit))
		}
	}
	list, err := s.cfg.Submissions.List(q)
	if errors.Is(err, records.ErrBadCursor) {
		return badParameter("cursor", err.Error())
	}
	if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, &list)
}

func timeParameter(values url.Values, name string) (time.Time, error) {
	if !values.Has(name) {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, values.Get(name))
	if err != nil {
		return t, badParameter(name, "must be a time such as 2030-03-01T09:00:00Z; write the + of an offset as %2B")
	}
	return t, nil
}
