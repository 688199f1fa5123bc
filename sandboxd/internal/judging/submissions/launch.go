package submissions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/hostfault"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
)

const (
	// maxAttempts is how many restarted daemons in a row may die while judging one
	// submission. After that, the submission is assumed to be the cause and is failed.
	maxAttempts = 8
	// The pause between tries to store a result doubles from firstRetry up to lastRetry.
	firstRetry = 100 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// begin is called by the queue when the submission's turn has come.
func (s *Submission) begin() {
	s.set.mu.Lock()
	waiting, draining := s.cancel == nil, s.set.draining
	if waiting && !draining {
		s.launch(nil)
	}
	s.set.mu.Unlock()
	if waiting && draining {
		s.ticket.Leave() // It will not be judged now, so free its place for those that are finishing.
	}
}

// launch judges the submission and stores its result, on a new goroutine. The caller holds the set's lock.
func (s *Submission) launch(cancelled error) {
	set := s.set
	ctx, cancel := context.WithCancelCause(owner.With(set.life, s.owner))
	if cancelled != nil {
		cancel(cancelled)
	}
	s.cancel = cancel
	set.active++
	go func() {
		s.judgeAndSave(ctx)
		cancel(nil)
		set.mu.Lock()
		defer set.mu.Unlock()
		set.active--
		set.idle.Broadcast()
	}()
}

func (s *Submission) judgeAndSave(ctx context.Context) {
	outcome := s.judge(ctx)
	report := &outcome.Report
	// A shutdown can also surface as an internal error.
	cutShort := interrupted(ctx) && (report.Verdict == api.VerdictCancelled || report.Verdict == api.VerdictInternalError)
	sofar := s.Report()
	report.ID, report.State = s.id, api.StateDone
	report.SubmittedAt, report.StartedAt, report.FinishedAt = sofar.SubmittedAt, sofar.StartedAt, time.Now().UTC()

	// It leaves the queue only once saved, so that unsaved results cannot pile up on a full disk.
	saved := !cutShort && s.save(&outcome)
	s.ticket.Leave()
	if !saved {
		s.setAttempts(0) // Only crashes count as attempts.
		return
	}
	// Whoever sees it done may delete its files at once.
	s.pins.Release()
	s.set.cfg.Log.Debug("submission done", "id", s.id, "language", report.Language, "verdict", report.Verdict)
	if s.set.cfg.OnDone != nil {
		s.set.cfg.OnDone(report)
	}
	s.set.mu.Lock()
	defer s.set.mu.Unlock()
	delete(s.set.live, s.id)
	s.report = *report
	s.notify()
	close(s.done)
}

func interrupted(ctx context.Context) bool { return errors.Is(context.Cause(ctx), errShuttingDown) }

// judge loads the request and runs it. Whatever goes wrong is in the report.
func (s *Submission) judge(ctx context.Context) records.Outcome {
	cfg := &s.set.cfg
	if ctx.Err() != nil {
		s.ticket.Leave()
		s.set.outOfTurn <- struct{}{}
		defer func() { <-s.set.outOfTurn }()
	}
	var (
		request  records.Loaded
		accepted Case
		err      error
	)
	patience := hostfault.NewPatience(hostfault.Bound, cfg.Log)
	patience.Retry(ctx, func() error {
		request, err = cfg.Records.Request(s.id)
		return err
	})
	if err != nil {
		return s.abandon(ctx, nil, fmt.Sprintf("the submission cannot be read back: %v", err))
	}
	defer request.Close()
	if s.attempts >= maxAttempts {
		return s.abandon(ctx, request.Problem.Tests, fmt.Sprintf(
			"the daemon died %d times in a row while judging this submission, and has given up on it", s.attempts))
	}
	if ctx.Err() == nil {
		s.setAttempts(s.attempts + 1)
	}
	patience.Retry(ctx, func() error {
		accepted, err = cfg.Resume(request.Submission, request.Limits)
		return err
	})
	if err != nil {
		return s.abandon(ctx, request.Problem.Tests, fmt.Sprintf("the submission was accepted, but can no longer be judged: %v", err))
	}
	defer accepted.Close()
	report := accepted.Run(s.ticket.Context(ctx), progress{s, func() bool { return interrupted(ctx) }})
	used := accepted.Provenance()
	outcome := records.Outcome{Report: report, Environment: cfg.Host, Builds: used.Builds}
	outcome.Environment.Seccomp, outcome.Environment.Toolchains = used.Seccomp, used.Toolchains
	outcome.Environment.SeccompHash, outcome.Environment.BaseLimits = used.SeccompHash, used.BaseLimits
	return outcome
}

// abandon is the outcome of a submission that cannot be run.
func (s *Submission) abandon(ctx context.Context, tests []api.Test, reason string) records.Outcome {
	report := s.Report()
	report.Queue, report.Verdict, report.Message = nil, api.VerdictInternalError, reason
	if cause := context.Cause(ctx); cause != nil {
		report.Verdict, report.Message = api.VerdictCancelled, cause.Error()
	} else {
		s.set.cfg.Log.Error("submission abandoned", "id", s.id, "reason", reason)
	}
	for i := range tests {
		report.Tests = append(report.Tests, api.TestResult{
			Name: cmp.Or(tests[i].Name, strconv.Itoa(i+1)), Group: tests[i].Group, Verdict: api.VerdictSkipped,
		})
	}
	return records.Outcome{Report: report, Environment: s.set.cfg.Host}
}

// setAttempts stores the count only for a recovered submission, which saves all others
// a commit. So the first crash is not counted.
func (s *Submission) setAttempts(attempts int) {
	if !s.recovered {
		return
	}
	if err := s.set.cfg.Records.SetAttempts(s.id, attempts); err != nil {
		s.set.cfg.Log.Warn("cannot count an attempt", "id", s.id, "error", err)
	}
}

// save tries until the result is on disk, or once more after the set is closed.
func (s *Submission) save(outcome *records.Outcome) bool {
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		closed := s.set.life.Err() != nil
		err := s.set.cfg.Records.Finish(s.id, outcome)
		switch {
		case err == nil:
			return true
		case closed:
			s.set.cfg.Log.Error("cannot store a result; the next start judges it again", "id", s.id, "error", err)
			return false
		case pause == firstRetry:
			s.set.cfg.Log.Error("cannot store a result; keeping it and retrying", "id", s.id, "error", err)
		}
		select {
		case <-time.After(pause):
		case <-s.set.life.Done():
		}
	}
}
