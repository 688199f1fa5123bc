package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const (
	erasurePeriod = time.Second
	// erasureTimeout ends a request to a stream that NATS has lost.
	erasureTimeout = 5 * time.Second
	// maxClockSkew is how far the host's clock may be ahead of the broker's.
	maxClockSkew = time.Hour
)

// followErasures carries out the fleet's erasures in order, those from before the worker's start too.
func (w *worker) followErasures(ctx context.Context) {
	outage := outageLog{log: w.Log, about: "the daemon or NATS for an erasure"}
	for ctx.Err() == nil {
		e, err := w.nextErasure(ctx)
		if err == nil {
			if w.host.setErasing(e != nil); e != nil {
				err = w.erase(ctx, *e)
			}
		}
		if outage.note(ctx, err); e == nil || err != nil {
			_ = contract.Sleep(ctx, erasurePeriod)
		}
	}
}

// nextErasure also repairs the layout, which the dispatcher does not while an erasure holds it back.
func (w *worker) nextErasure(ctx context.Context) (*broker.Erasure, error) {
	attempt, cancel := context.WithTimeout(ctx, erasureTimeout)
	defer cancel()
	e, err := w.Broker.NextErasure(attempt, w.ID)
	if err != nil {
		err = errors.Join(err, w.Broker.Repair(ctx))
	}
	return e, err
}

func (w *worker) erase(ctx context.Context, e broker.Erasure) error {
	// Its jobs end as they find their records deleted. Until then they could still reach the daemon.
	for w.scheduler.runs(e.Tenant) {
		if err := contract.Sleep(ctx, watchDelay); err != nil {
			return err
		}
	}
	erased, err := w.eraseDaemon(ctx, e)
	// No daemon has work of a tenant whose name it refuses.
	if err != nil && !errors.Is(err, client.ErrInvalidRequest) {
		return fmt.Errorf("erase the tenant %q, before which the worker takes no job: %w", e.Tenant, err)
	}
	ctx, cancel := context.WithTimeout(ctx, erasureTimeout)
	defer cancel()
	return w.Broker.PutReceipt(ctx, w.ID, broker.Receipt{Sequence: e.Sequence, Erased: erased})
}

func (w *worker) eraseDaemon(ctx context.Context, e broker.Erasure) (erased api.Erased, err error) {
	ids, earlier := map[string]bool{}, false
	for s, err := range w.Daemon.Submissions(ctx, client.Filter{Tenant: e.Tenant, PageSize: api.MaxListLimit}) {
		if err != nil {
			return erased, err
		}
		ids[s.ID], earlier = true, earlier || s.SubmittedAt.Before(e.At.Add(maxClockSkew))
	}
	if len(ids) > 0 && !earlier {
		return erased, nil // A host that joins later has used the name anew.
	}
	if len(ids) > 0 && e.Unlabelled {
		if erased.Submissions, err = w.Broker.EraseUnlabelled(ctx, ids); err != nil {
			return erased, err
		}
	}
	here, err := w.Daemon.EraseTenant(ctx, e.Tenant)
	if err != nil {
		return erased, err
	}
	erased.Builds, erased.Workspaces = here.Builds, here.Workspaces
	w.Log.Info("erased a tenant", "tenant", e.Tenant, "submissions", here.Submissions, "files", here.Files, "builds", here.Builds)
	return erased, nil
}
