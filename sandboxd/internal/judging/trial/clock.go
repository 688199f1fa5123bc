package trial

import (
	"context"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

const (
	// clockInterval is how often the clock looks whose turn it is.
	clockInterval = 10 * time.Millisecond
	// catchUpLimit bounds the wait for an interactor to read what a failed solution left.
	catchUpLimit = 3 * time.Second
	// quietPeriod is how long an interactor must stay waiting before it counts as starved
	// of input, in the cases where one sample cannot prove that.
	quietPeriod = 50 * time.Millisecond
)

// side is one program of an interaction, as seen from outside.
type side struct {
	// box is set once boxed is closed.
	box          *boxes.Box
	boxed, ended chan struct{}
	// left is what remains of its wall limit. It belongs to keepTime.
	left time.Duration
}

func newSide(wall time.Duration) *side {
	return &side{left: wall, boxed: make(chan struct{}), ended: make(chan struct{})}
}

// follow makes a run report to s.
func (s *side) follow(at *runner.Placement) {
	at.Watch = func(box *boxes.Box) {
		s.box = box
		close(s.boxed)
	}
	at.Ended = sync.OnceFunc(func() { close(s.ended) })
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (s *side) observe() (_ activity, writing bool) {
	if !closed(s.boxed) || closed(s.ended) {
		return busy, false
	}
	return observe(s.box.Waits(false))
}

func (s *side) activity() activity {
	now, _ := s.observe()
	return now
}

// catchUp returns once the interactor has ended, or needs more from a solution
// that is gone. relayed says that bytes may still be on their way through the daemon.
func (s *side) catchUp(ctx context.Context, relayed bool) {
	start := time.Now()
	lastBusy := start
	for pause := 100 * time.Microsecond; time.Since(start) < catchUpLimit; pause = min(2*pause, clockInterval) {
		switch now := s.activity(); {
		case now == busy:
			lastBusy = time.Now()
		case now == waiting && !relayed, time.Since(lastBusy) >= quietPeriod:
			// A second look: the first may have caught one thread handing over to another.
			if s.activity() != busy {
				return
			}
		}
		select {
		case <-s.ended:
			return
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// chessClock charges each moment to the wall limit of one side only: the one that the other waits for.
type chessClock struct{ solution, interactor *side }

func newChessClock(solutionWall, interactorWall time.Duration) chessClock {
	return chessClock{newSide(solutionWall), newSide(interactorWall)}
}

// keepTime returns the side that has run out of time, or nil when ctx ends.
func (t chessClock) keepTime(ctx context.Context) *side {
	ticker := time.NewTicker(clockInterval)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
		now := time.Now()
		if s := t.onTheClock(); s != nil {
			// If the daemon stalled, one sample does not show whose turn it was all that time.
			if s.left -= min(now.Sub(last), 5*clockInterval); s.left < 0 {
				return s
			}
		}
		last = now
	}
}

// deadlock describes how both sides seem to wait for each other, if they do. The
// timers of a runtime such as the JVM keep the pipeline from proving that.
func (t chessClock) deadlock() string {
	solution, solutionWrites := t.solution.observe()
	interactor, interactorWrites := t.interactor.observe()
	switch {
	case solution == busy || interactor == busy:
		return ""
	case solutionWrites || interactorWrites:
		return writeDeadlock
	}
	return readDeadlock
}

// onTheClock returns the side that the other is waiting for, if the pair is running.
func (t chessClock) onTheClock() *side {
	solutionEnded, interactorEnded := closed(t.solution.ended), closed(t.interactor.ended)
	switch {
	case !closed(t.solution.boxed) || !closed(t.interactor.boxed) || solutionEnded && interactorEnded:
		return nil
	case interactorEnded:
		return t.solution
	case solutionEnded:
		return t.interactor
	}
	if now := t.interactor.activity(); now == waiting || now == perhapsWaiting && t.solution.activity() == busy {
		return t.solution
	}
	return t.interactor
}
