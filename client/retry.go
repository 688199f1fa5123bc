package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	firstPause = 50 * time.Millisecond
	// The pauses double up to these, before jitter.
	maxBusyPause   = 5 * time.Second
	maxOutagePause = time.Second
	// steadyAttempt is how long an attempt must last to show that the daemon was
	// back, and is not just crashing again and again.
	steadyAttempt = 5 * time.Second
)

// repeat says after which failures a request may be sent again.
type repeat int

const (
	// ifRefused allows it after a 429, which says that nothing was done.
	ifRefused repeat = iota
	// ifLost also allows it when the outcome is unknown, as twice does no harm.
	ifLost
)

// retry calls attempt until it succeeds, fails for good, or time is up.
func (c *Client) retry(ctx context.Context, when repeat, attempt func() error) error {
	busy := patience{limit: c.backoff, maxPause: maxBusyPause}
	outage := patience{limit: c.resume, maxPause: maxOutagePause}
	for {
		began := time.Now()
		err := attempt()
		var p *patience
		switch {
		case errors.Is(err, ErrQueueFull):
			p = &busy
			outage.reset()
		case when == ifLost && c.reached.Load() && daemonIsAway(err):
			p = &outage
			if time.Since(began) >= min(steadyAttempt, c.resume) {
				outage.reset()
			}
		default:
			return err
		}
		asked, _ := errors.AsType[refusal](err)
		pause, ok := p.next(asked.retryAfter)
		if !ok {
			return p.giveUp(err)
		}
		if c.onRetry != nil {
			c.onRetry(err, pause)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting to try again after: %w", ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}

func daemonIsAway(err error) bool {
	return errors.Is(err, ErrNoDaemon) || errors.Is(err, ErrConnectionLost) || errors.Is(err, ErrUnavailable)
}

// patience spaces the attempts that follow one kind of failure.
type patience struct {
	limit, maxPause time.Duration
	// since is the time of the first failure, and step the last pause before jitter.
	since time.Time
	step  time.Duration
}

func (p *patience) reset() { p.since, p.step = time.Time{}, 0 }

// next returns a pause no shorter than asked, or false if that would pass the limit.
func (p *patience) next(asked time.Duration) (time.Duration, bool) {
	if p.since.IsZero() {
		p.since = time.Now()
	}
	left := p.limit - time.Since(p.since)
	if left <= 0 || asked > left {
		return 0, false
	}
	p.step = min(max(2*p.step, firstPause), p.maxPause)
	pause := max(p.step, asked)
	// Clients that were refused together must not come back together.
	return min(pause+rand.N(pause/2), left), true
}

func (p *patience) giveUp(err error) error {
	if p.step == 0 {
		return err
	}
	return fmt.Errorf("gave up after %v: %w", time.Since(p.since).Round(time.Millisecond), err)
}

// retryAfter reads the header's whole seconds, the only form that the daemon sends.
func retryAfter(header http.Header) time.Duration {
	seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32)
	if err != nil {
		return 0
	}
	return time.Duration(seconds) * time.Second
}
