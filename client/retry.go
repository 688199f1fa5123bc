package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const (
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
	busy := contract.Backoff{Limit: c.backoff, MaxPause: maxBusyPause}
	outage := contract.Backoff{Limit: c.resume, MaxPause: maxOutagePause}
	for {
		began := time.Now()
		err := attempt()
		var p *contract.Backoff
		switch {
		case errors.Is(err, ErrQueueFull):
			p = &busy
			outage.Reset()
		case when == ifLost && c.reached.Load() && daemonIsAway(err):
			p = &outage
			if time.Since(began) >= min(steadyAttempt, c.resume) {
				outage.Reset()
			}
		default:
			return err
		}
		asked, _ := errors.AsType[contract.Refusal](err)
		pause, ok := p.Next(asked.RetryAfter)
		if !ok {
			return p.GiveUp(err)
		}
		if c.onRetry != nil {
			c.onRetry(err, pause)
		}
		if contract.Sleep(ctx, pause) != nil {
			return fmt.Errorf("%w while waiting to try again after: %w", ctx.Err(), err)
		}
	}
}

func daemonIsAway(err error) bool {
	return errors.Is(err, ErrNoDaemon) || errors.Is(err, ErrConnectionLost) || errors.Is(err, ErrUnavailable)
}

// retryAfter reads the header's whole seconds, the only form that the daemon sends.
func retryAfter(header http.Header) time.Duration {
	seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32)
	if err != nil {
		return 0
	}
	return time.Duration(seconds) * time.Second
}
