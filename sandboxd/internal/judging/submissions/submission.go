package submissions

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Submission is a handle that stays valid even once its record is gone.
type Submission struct {
	set        *Set
	id, tenant string
	owner      owner.ID
	ticket     *queue.Ticket
	done       chan struct{}
	// recovered says that an earlier daemon accepted it. attempts counts the
	// daemons since then that died while judging it.
	recovered bool
	attempts  int

	// stored is closed when the first commit has ended; refused and pins are set by then.
	stored  chan struct{}
	refused bool
	pins    store.Pins

	// The set's lock guards the rest. cancel is nil until the submission is launched.
	cancel context.CancelCauseFunc
	// report.Tests is only ever appended to, so that copies can share it.
	report api.Report
	// changed is closed at the next change. It is nil while nobody watches.
	changed chan struct{}
}

// pin holds all of the files and images that it can, and returns the first failure.
func (s *Submission) pin(files []api.FileID, images []api.ImageDigest) (failure error) {
	for _, digest := range images {
		release, err := s.set.cfg.PinImage(digest)
		if err == nil {
			s.pins.Add(release)
		}
		failure = cmp.Or(failure, err)
	}
	for _, id := range files {
		failure = cmp.Or(failure, s.set.cfg.Store.Hold(&s.pins, id))
	}
	return failure
}

// isStored waits for the first commit, and reports whether it succeeded.
func (s *Submission) isStored() bool {
	<-s.stored
	return !s.refused
}

// Report returns what is known now. The caller must not change what the report
// points to.
func (s *Submission) Report() api.Report {
	s.set.mu.Lock()
	report := s.report
	s.set.mu.Unlock()
	report.Tests = slices.Clip(report.Tests)
	if report.State == api.StateQueued {
		place := s.ticket.Place()
		place.Position = max(place.Position, 1) // The ticket may have moved on just now.
		report.Queue = &place
	}
	return report
}

// Wait returns the final report. It fails if ctx ends before there is one, and
// with an *api.Error if the set is closed first.
func (s *Submission) Wait(ctx context.Context) (api.Report, error) {
	select {
	case <-s.done:
	case <-s.set.stopped:
	case <-ctx.Done():
	}
	switch {
	case isClosed(s.done):
		return s.Report(), nil
	case isClosed(s.set.stopped):
		return api.Report{}, refuse.Request(api.CodeUnavailable,
			"%v; submission %s is kept, and is judged after the next start", errShuttingDown, s.id)
	}
	return api.Report{}, context.Cause(ctx)
}

// Cancel stops the submission unless it is done. It does not wait, and only the
// final report says that the cancellation is on disk.
func (s *Submission) Cancel() {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	switch {
	case s.report.State == api.StateDone:
	case s.cancel != nil:
		s.cancel(errCancelled)
	case s.set.life.Err() == nil:
		// It is launched out of turn, only to report that its tests are skipped.
		s.launch(errCancelled)
	}
}

func (s *Submission) notify() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// progress writes what the judge reports into a submission.
type progress struct {
	s *Submission
	// interrupted turns true at a shutdown. The tests that are skipped from then on
	// are still to be judged, so they must not be reported.
	interrupted func() bool
}

func (p progress) update(change func(*api.Report)) {
	if p.interrupted() {
		return
	}
	p.s.set.mu.Lock()
	defer p.s.set.mu.Unlock()
	change(&p.s.report)
	p.s.notify()
}

func (p progress) Started() {
	p.update(func(r *api.Report) {
		// A build that others share may get its core after this submission has ended.
		if r.State == api.StateQueued {
			r.State, r.StartedAt = api.StateRunning, time.Now().UTC()
		}
	})
	p.s.ticket.Started()
}

func (p progress) Compiled(result *api.Result, cached bool) {
	p.update(func(r *api.Report) { r.Compile, r.CompileCached = result, cached })
	p.s.ticket.Stepped()
}

func (p progress) Tested(result api.TestResult) {
	p.update(func(r *api.Report) {
		r.Tests = append(r.Tests, result)
		if result.Verdict == api.VerdictAccepted {
			r.Passed++
		}
	})
	p.s.ticket.Stepped()
}
