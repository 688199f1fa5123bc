package worker

import (
	"context"
	"errors"

	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// maxPingTimeouts is above one, since a stall of the worker itself also makes a ping time out.
const maxPingTimeouts = 2

var errDaemonHangs = errors.New("its daemon has stopped answering")

// guardClaim answers challenges of the job's claim, and returns why the attempt should end.
func (j *job) guardClaim(ctx context.Context, id string) error {
	for {
		for record, err := range j.Broker.Watch(ctx, id, extendPeriod) {
			if err != nil {
				break
			} else if record.Done() {
				return errAlreadyDone
			}
			_ = j.Broker.Confirm(ctx, record, j.token) // The next poll tries again.
		}
		if err := contract.Sleep(ctx, extendPeriod); err != nil {
			return err
		}
	}
}

// guardDaemon returns why the attempt should end. A daemon that hangs keeps its
// connections open, and the worker would extend its claims for ever.
func (j *job) guardDaemon(ctx context.Context) error {
	for timeouts := 0; timeouts < maxPingTimeouts; {
		if err := j.host.ping(ctx); errors.Is(err, context.DeadlineExceeded) {
			timeouts++
		} else if err := contract.Sleep(ctx, statusTimeout); err != nil {
			return err
		} else {
			timeouts = 0
		}
	}
	return errDaemonHangs
}

func (h *host) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	_, err := h.Daemon.Status(ctx)
	return err
}
