package submissions

import (
	"cmp"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// firstGuess is how long a submission is taken to last until one has finished.
const firstGuess = time.Second

// line holds the submissions that wait for their first core, and estimates their
// wait. The set's lock guards it.
type line struct {
	// waiting is in order of ticket.
	waiting []*Submission
	tickets uint64
	running int
	// typical is a moving average of the time from start to finish.
	typical time.Duration
}

func (l *line) join(s *Submission) {
	l.tickets++
	s.ticket = l.tickets
	l.waiting = append(l.waiting, s)
}

func (l *line) index(s *Submission) int {
	i, _ := slices.BinarySearchFunc(l.waiting, s.ticket, func(other *Submission, ticket uint64) int {
		return cmp.Compare(other.ticket, ticket)
	})
	return i
}

func (l *line) leave(s *Submission) {
	i := l.index(s)
	l.waiting = slices.Delete(l.waiting, i, i+1)
}

func (l *line) start(s *Submission) {
	l.leave(s)
	l.running++
}

func (l *line) finish(s *Submission, report *api.Report) {
	if s.report.State == api.StateQueued {
		l.leave(s)
		return
	}
	l.running--
	if report.Verdict != api.VerdictCancelled && !report.StartedAt.IsZero() {
		took := max(0, report.FinishedAt.Sub(report.StartedAt))
		l.typical = (7*cmp.Or(l.typical, took) + took) / 8
	}
}

// place assumes that those ahead, running or not, finish at the recent rate.
func (l *line) place(s *Submission) *api.QueuePlace {
	ahead := l.index(s)
	turns := ahead + min(l.running, 1)
	eta := cmp.Or(l.typical, firstGuess) * time.Duration(turns) / time.Duration(max(l.running, 1))
	return &api.QueuePlace{Position: ahead + 1, ETA: api.Duration(eta.Round(time.Millisecond))}
}
