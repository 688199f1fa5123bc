// Package submissions queues and judges each acknowledged submission, and stores its result.
//
//	set := submissions.New(submissions.Config{Accept: accept, Resume: resume, Records: db, Store: files, Queue: q, Log: log})
//	defer set.Close()
//	err := set.Recover() // what the last daemon left unfinished
//	s, err := set.Submit(&request, submissions.Origin{Key: key})
//	report, err := s.Wait(ctx)
//
// A submission costs two commits: one before Submit returns, and one before
// anybody sees it done. The queue says when it begins. Until then its request is
// on disk only, and it holds a handle and the pins on its files.
package submissions

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/judge"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/keylock"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// maxOutOfTurn bounds the requests that are loaded at once only to be cancelled.
const maxOutOfTurn = 4

// The reasons why judging is stopped.
var (
	errCancelled    = errors.New("cancelled by the caller")
	errShuttingDown = errors.New("the daemon is shutting down")
)

// Case is an accepted submission, as *judge.Case is.
type Case interface {
	Outline() api.Report
	Limits() records.Limits
	Need() (cores int, memory api.Size)
	Run(context.Context, judge.Progress) api.Report
	Provenance() judge.Provenance
	Close()
}

// Config configures a Set. Host and OnDone are optional.
type Config struct {
	// Accept refuses a submission with an *api.Error. It is called when the submission arrives.
	Accept func(*api.Submission) (Case, error)
	// Resume is called when it begins, with the limits of the case that Accept gave.
	// They are zero if an older daemon acknowledged it.
	Resume  func(*api.Submission, records.Limits) (Case, error)
	Records *records.DB
	Store   *store.Store
	Queue   *queue.Queue
	// PinImage keeps an image from being removed until release.
	PinImage func(api.ImageDigest) (release func(), err error)
	// Separate keeps each caller's keys, builds and share of the queue apart.
	Separate bool
	// Host is the part of each record's environment that never changes.
	Host api.Environment
	// OnDone is called with each result once it is on disk. It must not block.
	OnDone func(*api.Report)
	Log    *slog.Logger
}

type tenantKey struct{ tenant, key string }

// Set is safe for concurrent use.
type Set struct {
	cfg       Config
	keys      keylock.Locks[tenantKey]
	outOfTurn chan struct{}
	// life ends with Close, and stopped is closed once nothing is judged any more.
	life    context.Context
	end     context.CancelCauseFunc
	stopped chan struct{}
	stop    func()

	mu       sync.Mutex
	draining bool
	// live has the unfinished submissions, from just before their first commit.
	live map[string]*Submission
	// active counts those that have been launched. idle is signalled when it falls.
	active int
	idle   sync.Cond
}

// New returns an empty set, which the caller closes.
func New(cfg Config) *Set {
	set := &Set{
		cfg: cfg, live: map[string]*Submission{},
		outOfTurn: make(chan struct{}, maxOutOfTurn), stopped: make(chan struct{}),
	}
	set.idle.L = &set.mu
	set.life, set.end = context.WithCancelCause(context.Background())
	set.stop = sync.OnceFunc(func() { close(set.stopped) })
	return set
}

// CheckVisible refuses a submission that viewer does not see, just as one that does not exist.
// It refuses a private one unless uid is root or sent it.
func (set *Set) CheckVisible(viewer owner.ID, uid uint32, id string) error {
	if uid == 0 {
		return nil
	}
	head, err := set.cfg.Records.ByID(id)
	switch {
	case err != nil:
	case !viewer.Sees(head.Owner()):
		err = records.ErrNotFound
	case head.Private && head.Caller.UID != uid:
		err = refuse.Request(api.CodeForbidden, "submission %s is private: only root and the UID that sent it may use it", id)
	}
	return lookupFailure(id, err)
}

// ownerOf says whose work a caller's submission is.
func (set *Set) ownerOf(caller api.Caller) owner.ID {
	if !set.cfg.Separate {
		return owner.Everyone
	}
	return owner.Of(caller.UID)
}

// Find returns an unfinished or a recorded submission, or an *api.Error.
func (set *Set) Find(id string) (*Submission, error) {
	if s := set.unfinished(id); s != nil {
		return s, nil
	}
	report, err := set.cfg.Records.Report(id)
	if err != nil {
		return nil, lookupFailure(id, err)
	}
	if report.State != api.StateDone {
		// This happens only if its commit reported a failure and yet reached the disk.
		return nil, refuse.Request(api.CodeUnavailable, "submission %s is judged after the daemon's next start", id)
	}
	s := &Submission{set: set, id: id, report: report, done: make(chan struct{})}
	close(s.done)
	return s, nil
}

func (set *Set) unfinished(id string) *Submission {
	set.mu.Lock()
	s := set.live[id]
	set.mu.Unlock()
	if s == nil || !s.isStored() {
		return nil
	}
	return s
}

func lookupFailure(id string, err error) error {
	if errors.Is(err, records.ErrNotFound) {
		return refuse.Request(api.CodeNotFound,
			"there is no submission %.64q; its record may have expired or been erased", id)
	}
	return err
}

// Record returns a submission's audit trail, with what is known so far.
func (set *Set) Record(id string) (api.Record, error) {
	s := set.unfinished(id)
	record, err := set.cfg.Records.Record(id)
	if err == nil && s != nil && record.Report.State != api.StateDone {
		if record.Report = s.Report(); record.Report.State == api.StateDone {
			return set.Record(id) // It has an environment by now.
		}
	}
	return record, lookupFailure(id, err)
}

// Forget removes the record of a finished single run. Those of judged submissions are an audit
// trail, which no caller may thin out.
func (set *Set) Forget(id string) error {
	head, err := set.cfg.Records.ByID(id)
	switch {
	case err != nil:
	case !head.SingleRun:
		err = refuse.Request(api.CodeForbidden, "submission %s was judged on a problem, so its record goes only when it expires or its tenant is erased", id)
	case head.State != api.StateDone:
		err = refuse.Request(api.CodeInUse, "submission %s is not done yet", id)
	default:
		err = set.cfg.Records.Remove(id)
	}
	return lookupFailure(id, err)
}

// RejudgedAs returns the id of the rejudging that holds a submission's latest result for viewer, if any.
func (set *Set) RejudgedAs(viewer owner.ID, id string) (string, error) {
	return set.cfg.Records.RejudgedAs(viewer, id)
}

// List returns a page of submissions.
func (set *Set) List(q records.Query) (api.SubmissionList, error) {
	list, err := set.cfg.Records.List(q)
	set.mu.Lock()
	defer set.mu.Unlock()
	for i := range list.Submissions {
		// The change to running is never committed, so the record still says queued.
		summary := &list.Submissions[i]
		if s := set.live[summary.ID]; s != nil && summary.State == api.StateQueued && s.report.State == api.StateRunning {
			summary.State = api.StateRunning
		}
	}
	return list, err
}

// CancelTenant cancels those of a tenant's unfinished submissions that viewer sees,
// and returns once their results are on disk.
func (set *Set) CancelTenant(ctx context.Context, viewer owner.ID, tenant string) error {
	var own []*Submission
	set.mu.Lock()
	for _, s := range set.live {
		if s.tenant == tenant && viewer.Sees(s.owner) {
			own = append(own, s)
		}
	}
	set.mu.Unlock()
	for _, s := range own {
		if s.isStored() {
			s.Cancel()
		}
	}
	for _, s := range own {
		if s.isStored() {
			if _, err := s.Wait(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// Drain takes no more submissions and begins no more, lets those that have begun
// finish until ctx ends, and closes the set.
func (set *Set) Drain(ctx context.Context) {
	defer context.AfterFunc(ctx, func() { set.end(errShuttingDown) })()
	set.mu.Lock()
	defer set.mu.Unlock()
	set.draining = true
	for set.active > 0 {
		set.idle.Wait()
	}
	set.end(errShuttingDown)
	set.stop()
}

// Close interrupts judging and releases those who wait. What is unfinished stays
// on disk for the next Recover. Reports stay readable.
func (set *Set) Close() {
	set.end(errShuttingDown)
	set.Drain(context.Background())
}

// Request returns a submission as it is stored, hidden tests included. The caller closes it.
func (set *Set) Request(id string) (records.Loaded, error) {
	request, err := set.cfg.Records.Request(id)
	return request, lookupFailure(id, err)
}

// HoldResult is records.DB.HoldResult. Those who follow an unfinished submission share its report anyway.
func (set *Set) HoldResult(id string) (release func(), err error) {
	if set.unfinished(id) != nil {
		return func() {}, nil
	}
	return set.cfg.Records.HoldResult(id)
}
