// Package submissions keeps the daemon's submissions, from acceptance until they
// are forgotten.
//
//	set := submissions.New(submissions.Config{Accept: accept, Archive: submissions.NewMemory(count, bytes), ...})
//	defer set.Close()
//	s, err := set.Submit(&request, size)
//	report, err := s.Wait(ctx)
//
// Only a few are judged at a time, in order of arrival. The others hold their
// request and the pins on their files, but no UID, build or goroutine.
package submissions

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judge"
)

// activePerCore is above one so that a core has work while a submission is
// between two steps, or waits for a build that another one has begun.
const activePerCore = 2

// The reasons for a cancellation, which become the report's message.
var (
	errWithdrawn    = errors.New("cancelled by the caller")
	errShuttingDown = errors.New("cancelled: the daemon is shutting down")
)

// Case is an accepted submission, as *judge.Case is.
type Case interface {
	Outline() api.Report
	Run(context.Context, judge.Progress) api.Report
	Close()
}

// Config configures a Set. Every field is required.
type Config struct {
	// Accept refuses a submission with an *api.Error.
	Accept  func(*api.Submission) (Case, error)
	Archive Archive
	Cores   int
	// MaxWaiting bounds the unfinished submissions beyond one for each core, and
	// MaxBytes the requests of all unfinished ones.
	MaxWaiting int
	MaxBytes   api.Size
	Log        *slog.Logger
}

// Set is safe for concurrent use.
type Set struct {
	cfg     Config
	judging sync.WaitGroup

	mu     sync.Mutex
	closed bool
	live   map[string]*Submission
	bytes  api.Size
	line   line
	// active counts the live submissions that have been launched.
	active int
}

// New returns an empty set, which the caller closes.
func New(cfg Config) *Set {
	return &Set{cfg: cfg, live: map[string]*Submission{}}
}

// Submit accepts a request of size bytes, or refuses it with an *api.Error. The
// request is the set's from then on.
func (set *Set) Submit(request *api.Submission, size api.Size) (*Submission, error) {
	accepted, err := set.cfg.Accept(request)
	if err != nil {
		return nil, err
	}
	s := &Submission{set: set, accepted: accepted, size: size, report: accepted.Outline(), done: make(chan struct{})}
	s.id = strings.ToLower(rand.Text())
	s.report.ID, s.report.State, s.report.SubmittedAt = s.id, api.StateQueued, time.Now().UTC()
	if err := set.admit(s); err != nil {
		accepted.Close()
		return nil, err
	}
	return s, nil
}

func (set *Set) admit(s *Submission) error {
	set.mu.Lock()
	defer set.mu.Unlock()
	switch {
	case set.closed:
		return &api.Error{Code: api.CodeUnavailable, Message: "the daemon is shutting down"}
	case len(set.live)-set.cfg.Cores >= set.cfg.MaxWaiting:
		return &api.Error{Code: api.CodeQueueFull, Message: fmt.Sprintf(
			"the queue is full: at most %d submissions may wait", set.cfg.MaxWaiting)}
	case set.bytes+s.size > set.cfg.MaxBytes:
		return &api.Error{Code: api.CodeQueueFull, Message: fmt.Sprintf(
			"unfinished submissions already hold %d bytes; retry, or upload large content to /v1/files and send its id", set.bytes)}
	}
	set.live[s.id] = s
	set.bytes += s.size
	set.line.join(s)
	set.dispatch()
	return nil
}

// Find returns a live or a remembered submission, or an *api.Error.
func (set *Set) Find(id string) (*Submission, error) {
	set.mu.Lock()
	s := set.live[id]
	set.mu.Unlock()
	if s != nil {
		return s, nil
	}
	report, found := set.cfg.Archive.Get(id)
	if !found {
		return nil, &api.Error{Code: api.CodeNotFound, Message: fmt.Sprintf(
			"there is no submission %.64q; it may have been forgotten, or the daemon restarted", id)}
	}
	s = &Submission{set: set, id: id, report: report, done: make(chan struct{})}
	close(s.done)
	return s, nil
}

// Close cancels every submission, and returns when all are done. Their reports
// stay readable.
func (set *Set) Close() {
	set.mu.Lock()
	set.closed = true
	for _, s := range set.live {
		set.stop(s, errShuttingDown)
	}
	set.mu.Unlock()
	set.judging.Wait()
}

// dispatch launches submissions while there is room. The caller holds the lock.
func (set *Set) dispatch() {
	for _, s := range set.line.waiting {
		if set.active >= activePerCore*set.cfg.Cores {
			return
		}
		if s.cancel == nil {
			set.launch(s, nil)
		}
	}
}

// stop cancels a live submission. One that has not been launched is launched out
// of turn, only to report that its tests are skipped. The caller holds the lock.
func (set *Set) stop(s *Submission, cause error) {
	if s.cancel == nil {
		set.launch(s, cause)
	} else {
		s.cancel(cause)
	}
}

func (set *Set) launch(s *Submission, cancelled error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	if cancelled != nil {
		cancel(cancelled)
	}
	s.cancel = cancel
	set.active++
	set.judging.Go(func() {
		defer cancel(nil)
		report := s.accepted.Run(ctx, progress{s})
		// Whoever sees it done may delete its files at once.
		s.accepted.Close()
		set.finish(s, report)
	})
}

func (set *Set) finish(s *Submission, report api.Report) {
	sofar := s.Report()
	report.ID, report.State = s.id, api.StateDone
	report.SubmittedAt, report.StartedAt, report.FinishedAt = sofar.SubmittedAt, sofar.StartedAt, time.Now().UTC()
	// It is archived before it stops being live, so that Find never misses it.
	set.cfg.Archive.Put(report)
	set.cfg.Log.Debug("submission done", "id", s.id, "language", report.Language, "verdict", report.Verdict)

	set.mu.Lock()
	defer set.mu.Unlock()
	delete(set.live, s.id)
	set.bytes -= s.size
	set.active--
	set.line.finish(s, &report)
	s.report, s.accepted = report, nil
	s.notify()
	close(s.done)
	set.dispatch()
}
