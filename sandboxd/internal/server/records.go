package server

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
)

// origin says who sent a submission, and under which idempotency key.
func origin(r *http.Request) (submissions.Origin, error) {
	const header = api.HeaderIdempotencyKey
	who := callerOf(r)
	from := submissions.Origin{Caller: api.Caller{UID: who.uid, PID: who.pid}, Key: r.Header.Get(header)}
	switch keys := r.Header.Values(header); {
	case len(keys) == 0:
	case len(keys) > 1:
		return from, refuse.Invalid(header, "is given twice")
	case from.Key == "" || len(from.Key) > api.MaxIdempotencyKeyBytes:
		return from, refuse.Invalid(header, "must have 1 to %d bytes", api.MaxIdempotencyKeyBytes)
	case strings.ContainsFunc(from.Key, func(r rune) bool { return r < ' ' || r > '~' }):
		return from, refuse.Invalid(header, "must be printable ASCII")
	}
	return from, nil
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
			return refuse.Invalid("limit", "must be from 1 to %d", api.MaxListLimit)
		}
	}
	list, err := s.cfg.Submissions.List(q)
	if errors.Is(err, records.ErrBadCursor) {
		return refuse.Invalid("cursor", "%v", err)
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
		return t, refuse.Invalid(name, "must be a time such as 2030-03-01T09:00:00Z; write the + of an offset as %%2B")
	}
	return t, nil
}
