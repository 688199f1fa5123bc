package server

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/replay"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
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
	default:
		return from, checkKey(header, from.Key)
	}
	return from, nil
}

func checkKey(field, key string) error {
	switch {
	case key == "" || len(key) > api.MaxIdempotencyKeyBytes:
		return refuse.Invalid(field, "must have 1 to %d bytes", api.MaxIdempotencyKeyBytes)
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return refuse.Invalid(field, "must be printable ASCII")
	}
	return nil
}

func (s *Server) getRecord(r *http.Request) (api.Record, error) {
	who := callerOf(r)
	record, err := s.cfg.Submissions.Record(r.PathValue("id"))
	if err != nil {
		return record, err
	}
	// The sender of a replay need not be its owner.
	if uid := who.actingUID(); uid != 0 && (uid != record.Caller.UID || record.ReplayOf != "") {
		request, err := s.cfg.Submissions.Request(record.ID)
		if err != nil {
			return record, err
		}
		defer request.Close()
		replay.SealSources(request.Submission, &record, uid)
	}
	record.RejudgedAs, err = s.cfg.Submissions.RejudgedAs(who.viewer, record.ID)
	return record, err
}

func (s *Server) deleteRecord(w http.ResponseWriter, r *http.Request) error {
	// A backup must still find the files of the records that it has copied.
	release, err := s.cfg.Keeper.KeepRecords(r.Context())
	if err != nil {
		return err
	}
	defer release()
	if err := s.cfg.Submissions.Forget(r.PathValue("id")); err != nil {
		return err
	}
	return s.replyEmpty(w)
}

// listByKey lists the one submission, if any, that the caller sent with an idempotency key.
func (s *Server) listByKey(r *http.Request) (api.SubmissionList, error) {
	list := api.SubmissionList{Submissions: []api.Summary{}}
	values, err := query(r, "tenant", "key")
	if err != nil {
		return list, err
	}
	from := submissions.Origin{Caller: api.Caller{UID: callerOf(r).uid}, Key: values.Get("key")}
	if err := checkKey("key", from.Key); err != nil {
		return list, err
	}
	head, err := s.cfg.Submissions.ByKey(values.Get("tenant"), from)
	if head != nil {
		list.Submissions = append(list.Submissions, head.Summary)
	}
	return list, err
}

func (s *Server) listSubmissions(r *http.Request) (api.SubmissionList, error) {
	if r.URL.Query().Has("key") {
		return s.listByKey(r)
	}
	values, err := query(r, "tenant", "problem", "label", "since", "until", "limit", "cursor")
	if err != nil {
		return api.SubmissionList{}, err
	}
	q := records.Query{Viewer: callerOf(r).viewer, Cursor: values.Get("cursor")}
	if values.Has("tenant") {
		q.Tenant = new(values.Get("tenant"))
	}
	if values.Has("problem") {
		q.Problem = new(values.Get("problem"))
	}
	labels, err := api.ParseLabels(values["label"]...)
	if err != nil {
		return api.SubmissionList{}, refuse.Invalid("label", "%v", err)
	}
	q.Labels = api.NewLabelSet(labels)
	if q.Since, err = timeParameter(values, "since"); err != nil {
		return api.SubmissionList{}, err
	}
	if q.Until, err = timeParameter(values, "until"); err != nil {
		return api.SubmissionList{}, err
	}
	if values.Has("limit") {
		if q.Limit, err = strconv.Atoi(values.Get("limit")); err != nil || q.Limit < 1 || q.Limit > api.MaxListLimit {
			return api.SubmissionList{}, refuse.Invalid("limit", "must be from 1 to %d", api.MaxListLimit)
		}
	}
	list, err := s.cfg.Submissions.List(q)
	if errors.Is(err, records.ErrBadCursor) {
		return api.SubmissionList{}, refuse.Invalid("cursor", "%v", err)
	}
	return list, err
}

// Keeper removes things with regard to what records need, as *retention.Keeper does.
type Keeper interface {
	KeepRecords(context.Context) (release func(), err error)
	DeleteFile(api.FileID) error
	Unclaim(owner.ID, api.FileID) error
	Erase(ctx context.Context, viewer owner.ID, tenant string) (api.Erased, error)
}

func (s *Server) eraseTenant(r *http.Request) (api.Erased, error) {
	values, err := query(r, "tenant")
	if err != nil {
		return api.Erased{}, err
	}
	// An unset variable in a script must not erase all that was sent with no tenant.
	tenant := values.Get("tenant")
	if tenant == "" {
		return api.Erased{}, refuse.Invalid("tenant", "must name the tenant to erase")
	}
	if refusal := runner.CheckScheduling(tenant, ""); refusal != nil {
		return api.Erased{}, refusal
	}
	// They go first, since that frees room on a full disk.
	workspaces, err := s.cfg.Workspaces.Erase(callerOf(r).actingUID(), tenant)
	if err != nil {
		return api.Erased{}, err
	}
	erased, err := s.cfg.Keeper.Erase(r.Context(), callerOf(r).viewer, tenant)
	erased.Workspaces = workspaces
	if errors.Is(err, records.ErrDiskFull) || errors.Is(err, store.ErrDiskFull) {
		return api.Erased{}, refuse.Request(api.CodeDiskFull, "%v", err)
	}
	return erased, err
}
