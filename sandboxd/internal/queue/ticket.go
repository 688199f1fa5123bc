package queue

import (
	"context"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Entry describes a submission that wants a place in the line.
type Entry struct {
	Tenant   string
	Priority api.Priority
	// Steps counts its tests and its build.
	Steps int
	// Admitted marks one that was accepted before a restart. It is never refused.
	Admitted bool
}

// Ticket is a submission's place. Its methods are safe in any order, also after Leave.
type Ticket struct {
	queue          *Queue
	launch         func()
	launched, left bool
}

// Enter reserves a place, or fails with a *FullError. The caller must call Leave.
func (q *Queue) Enter(e Entry) (*Ticket, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if !e.Admitted && len(q.line)+q.active-q.total >= q.maxWaiting {
		return nil, &FullError{Reason: "too many submissions wait", RetryAfter: time.Second}
	}
	t := &Ticket{queue: q}
	q.line = append(q.line, t)
	return t, nil
}

type ticketKey struct{}

// Context marks the leases that are acquired under it as this submission's.
// The submission must be judged under it to keep its turn between two leases.
func (t *Ticket) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, ticketKey{}, t)
}

// Ready has launch called once, when the submission should begin. launch must not
// block. It runs on a goroutine of its own, so it may take any lock, and it may
// still come just after Leave.
func (t *Ticket) Ready(launch func()) {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	t.launch = launch
	t.queue.dispatch()
}

func (q *Queue) dispatch() {
	for len(q.line) > 0 && q.line[0].launch != nil && q.active < 2*q.total {
		t := q.line[0]
		q.line, t.launched = q.line[1:], true
		q.active++
		go t.launch()
	}
}

// Place estimates where the submission stands.
func (t *Ticket) Place() api.QueuePlace {
	t.queue.mu.Lock()
	defer t.queue.mu.Unlock()
	return api.QueuePlace{Position: max(0, slices.Index(t.queue.line, t)) + 1}
}

// Started says that the submission no longer waits for its first core.
func (t *Ticket) Started() {}

// Stepped says that one of the entry's steps is done.
func (t *Ticket) Stepped() {}

// Leave gives the place up. Further calls do nothing.
func (t *Ticket) Leave() {
	q := t.queue
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.launched && !t.left {
		q.active--
	}
	t.left = true
	q.line = slices.DeleteFunc(q.line, func(other *Ticket) bool { return other == t })
	q.dispatch()
}
