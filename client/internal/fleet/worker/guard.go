package worker

import (
	"context"
	"errors"

	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// maxSilences is more than one, since a pause of the worker itself also lets a request time out.
const maxSilences = 2

var errDaemonHangs = errors.New("its daemon has stopped answering")

// guardClaim answers doubts of the job's claim, and returns why the attempt should end.
func (j *job) guardClaim(ctx context.Context, id string) error {
	for {
		for record, err := range j.Broker.Watch(ctx, id, extendPeriod) {
			if err != nil {
				break
			} else if record.Done() {
				return errSettled
			}
			_ = j.Broker.Confirm(ctx, record, j.token) // The next look tries again.
		}
		if err := contract.Sleep(ctx, extendPeriod); err != nil {
			return err
		}
	}
}

// guardDaemon returns why the attempt should end. A daemon that hangs keeps its
// connections open, and the worker would extend its claims for ever.
func (j *job) guardDaemon(ctx context.Context) error {
	for silences := 0; silences < maxSilences; {
		if err := j.host.ping(ctx); errors.Is(err, context.DeadlineExceeded) {
			silences++
		} else if err := contract.Sleep(ctx, statusTimeout); err != nil {
			return err
		} else {
			silences = 0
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
