package contract

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"
)

const firstPause = 50 * time.Millisecond

// Backoff is exponential backoff with jitter, for one kind of failure, up to a total Limit.
type Backoff struct {
	Limit, MaxPause time.Duration
	// since is the time of the first failure, and step the last pause before jitter.
	since time.Time
	step  time.Duration
}

// Reset follows a success.
func (p *Backoff) Reset() { p.since, p.step = time.Time{}, 0 }

// Next returns a pause no shorter than asked, or false if that would pass the limit.
func (p *Backoff) Next(asked time.Duration) (time.Duration, bool) {
	if p.since.IsZero() {
		p.since = time.Now()
	}
	left := p.Limit - time.Since(p.since)
	if left <= 0 || asked > left {
		return 0, false
	}
	p.step = min(max(2*p.step, firstPause), p.MaxPause)
	pause := max(p.step, asked)
	// Jitter keeps clients that were refused together from retrying together.
	return min(pause+rand.N(pause/2), left), true
}

// GiveUp adds to the last failure how long it was tried for.
func (p *Backoff) GiveUp(err error) error {
	if p.step == 0 {
		return err
	}
	return fmt.Errorf("gave up after %v: %w", time.Since(p.since).Round(time.Millisecond), err)
}

// Wait sleeps for the next pause. Past the limit it gives up with cause.
func (p *Backoff) Wait(ctx context.Context, cause error) error {
	pause, ok := p.Next(0)
	if !ok {
		return p.GiveUp(cause)
	}
	return Sleep(ctx, pause)
}

// Sleep waits for d, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
