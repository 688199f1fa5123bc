package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

var errStopped = errors.New("another run of the pipeline ended it")

// member is a Member while it runs.
type member struct {
	Member
	cancel context.CancelCauseFunc
	box    atomic.Pointer[boxes.Box]
	// unread counts what it wrote to readers that were gone.
	unread atomic.Int64
	ended  bool
	// asleep has its threads at the last poll, or nil if one was awake.
	asleep []protocol.Sleeper
}

type ending struct {
	member  int
	outcome runner.Outcome
}

// execution is the state of one Execute. Only that goroutine changes it.
type execution struct {
	plan    Plan
	members []*member
	links   []*link
	result  Result
	// stopping says that every member has been told to end. From then on no EOF
	// is passed on, so that none ends in another way because of it.
	stopping bool
	// fault is a failure of the pipes, which is reported in the outcome of the next member to end.
	fault error
}

// Execute runs the members at once, and returns when all have ended. Ending ctx
// cancels them. A fault of ours gives at least one the status internal_error.
func Execute(ctx context.Context, plan Plan) Result {
	count := len(plan.Members)
	e := &execution{plan: plan, result: Result{
		Outcomes: make([]runner.Outcome, count),
		Stopped:  make([]bool, count),
		EarlyEOF: make([]bool, len(plan.Links)),
	}}
	for _, m := range plan.Members {
		m.At.Direct = slices.Clone(m.At.Direct)
		e.members = append(e.members, &member{Member: m})
	}
	defer func() {
		for _, l := range e.links {
			l.close()
		}
	}()

	if err := e.connect(); err != nil {
		e.stopping = true
		for i, m := range e.members {
			e.record(ctx, ending{i, m.Job.Unfinished(ctx, err)})
		}
	} else {
		e.await(ctx, e.start(ctx))
	}
	slices.SortStableFunc(e.result.Order, func(a, b int) int {
		return cmp.Compare(e.result.Outcomes[a].EndedAt, e.result.Outcomes[b].EndedAt)
	})
	return e.result
}

func (e *execution) connect() error {
	for i, planned := range e.plan.Links {
		from, to := planned.From, planned.To
		if min(from.Run, to.Run) < 0 || max(from.Run, to.Run) >= len(e.members) {
			return fmt.Errorf("pipe %d joins runs %d and %d of %d", i, from.Run, to.Run, len(e.members))
		}
		l, err := openLink(e.members[from.Run], e.members[to.Run], planned.Tap)
		if err != nil {
			return fmt.Errorf("make pipe %d: %w", i, err)
		}
		e.links = append(e.links, l)
		l.writeEnd.end = protocol.Holds{Pipe: l.source.name, FD: from.FD, WriteEnd: true}
		l.readEnd.end = protocol.Holds{Pipe: l.sink.name, FD: to.FD}
		l.writer.At.Direct = append(l.writer.At.Direct, boxapi.Descriptor{Number: from.FD, File: l.source.w})
		l.reader.At.Direct = append(l.reader.At.Direct, boxapi.Descriptor{Number: to.FD, File: l.sink.r})
	}
	return nil
}

// start runs every member, but none before all have a box: building one may take
// long on a busy host, and that must not come off another's wall time.
func (e *execution) start(ctx context.Context) <-chan ending {
	endings := make(chan ending, len(e.members))
	allReady := make(chan struct{})
	var boxed atomic.Int64
	for i, m := range e.members {
		own, cancel := context.WithCancelCause(ctx)
		m.cancel = cancel
		at := m.At
		at.Watch = func(box *boxes.Box) {
			m.box.Store(box)
			if m.At.Watch != nil {
				m.At.Watch(box)
			}
			if boxed.Add(1) == int64(len(e.members)) {
				close(allReady)
			}
			select {
			case <-allReady:
			case <-own.Done():
			}
		}
		go func() {
			defer cancel(nil)
			endings <- ending{i, m.Job.Execute(own, at)}
		}()
	}
	return endings
}

func (e *execution) await(ctx context.Context, endings <-chan ending) {
	timer := time.NewTimer(pollInterval)
	defer timer.Stop()
	for len(e.result.Order) < len(e.members) {
		select {
		case next := <-endings:
			e.record(ctx, next)
		case <-timer.C:
			if len(e.links) > 0 && !e.stopping && ctx.Err() == nil {
				timer.Reset(e.poll())
			}
		}
	}
}

// record notes a member's end, and only then lets the others see it.
func (e *execution) record(ctx context.Context, next ending) {
	m, outcome := e.members[next.member], next.outcome
	m.ended = true
	if e.fault != nil {
		outcome, e.fault = m.Job.Unfinished(ctx, e.fault), nil
	}
	if outcome.EndedAt == 0 {
		outcome.EndedAt = boxapi.Now()
	}
	e.result.Outcomes[next.member] = outcome
	e.result.Order = append(e.result.Order, next.member)
	e.result.Stopped[next.member] = e.stopping && outcome.Status == api.StatusCancelled

	stopOthers := e.plan.OnEnd != nil && e.plan.OnEnd(next.member, outcome)
	if ctx.Err() != nil {
		return
	}
	if stopOthers || outcome.Status == api.StatusInternalError {
		e.stop(errStopped)
	}
	for _, l := range e.links {
		if l.writer == m && !e.stopping {
			l.passEOF()
		}
		if l.reader == m && !l.writer.ended {
			e.drain(l)
		}
	}
}

func (e *execution) drain(l *link) {
	if e.stopping {
		return
	}
	if err := l.drain(); err != nil {
		e.fault = fmt.Errorf("drain a pipe: %w", err)
		e.stop(errStopped)
	}
}

func (e *execution) stop(cause error) {
	if e.stopping {
		return
	}
	e.stopping = true
	for _, m := range e.members {
		m.cancel(cause)
	}
}
