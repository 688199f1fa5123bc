package submissions

import (
	"context"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Submission is a handle that stays valid even once the set has forgotten the id.
type Submission struct {
	set  *Set
	id   string
	size api.Size
	done chan struct{}

	// The set's lock guards the rest.
	accepted Case
	ticket   uint64
	// cancel is nil until the submission is launched.
	cancel context.CancelCauseFunc
	// report.Tests is only ever appended to, so that copies can share it.
	report api.Report
	// changed is closed at the next change. It is nil while nobody watches.
	changed chan struct{}
}

// Report returns what is known now, in constant time. The caller must not change
// what the report points to.
func (s *Submission) Report() api.Report {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	return s.snapshot()
}

func (s *Submission) snapshot() api.Report {
	report := s.report
	report.Tests = slices.Clip(report.Tests)
	if report.State == api.StateQueued {
		report.Queue = s.set.line.place(s)
	}
	return report
}

// Wait returns the final report. It fails only if ctx ends before there is one.
func (s *Submission) Wait(ctx context.Context) (api.Report, error) {
	select {
	case <-s.done:
	case <-ctx.Done():
	}
	report := s.Report()
	if report.State != api.StateDone {
		return api.Report{}, context.Cause(ctx)
	}
	return report, nil
}

// Cancel stops the submission unless it is done. It does not wait.
func (s *Submission) Cancel() {
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	if s.report.State != api.StateDone {
		s.set.stop(s, errWithdrawn)
	}
}

func (s *Submission) notify() {
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

// progress writes what the judge reports into a submission.
type progress struct{ s *Submission }

func (p progress) update(change func(*api.Report)) {
	p.s.set.mu.Lock()
	defer p.s.set.mu.Unlock()
	change(&p.s.report)
	p.s.notify()
}

func (p progress) Started() {
	p.update(func(r *api.Report) {
		// A build that others share may get its core after this submission has ended.
		if r.State == api.StateQueued {
			p.s.set.line.start(p.s)
			r.State, r.StartedAt = api.StateRunning, time.Now().UTC()
		}
	})
}

func (p progress) Compiled(result *api.Result, cached bool) {
	p.update(func(r *api.Report) { r.Compile, r.CompileCached = result, cached })
}

func (p progress) Tested(result api.TestResult) {
	p.update(func(r *api.Report) {
		r.Tests = append(r.Tests, result)
		if result.Verdict == api.VerdictAccepted {
			r.Passed++
		}
	})
}
