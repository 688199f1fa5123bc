package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const receiptPeriod = 100 * time.Millisecond

// EraseTenant removes a tenant from NATS and from every worker's daemon: its jobs, waiting or
// running, with their requests, progress, reports, outputs and keys, and the files that no other
// tenant has named. Calls that wait for one of its jobs fail with client.ErrNotFound. Stop its
// traffic first, since what arrives meanwhile may be kept.
//
// A host that is down erases the tenant when it is back, before it takes a job. If one that is up has
// not done so within the client's patience, EraseTenant erases the rest and fails with
// client.ErrUnavailable. It is safe to call again; the counts are then of what was left.
// They are of the submissions and files in NATS, and of the daemons' builds.
func (c *Client) EraseTenant(ctx context.Context, tenant string) (*api.Erased, error) {
	erased, err := c.erase(ctx, tenant)
	if err != nil {
		return nil, fmt.Errorf("erase tenant %.128q: %w", tenant, err)
	}
	return &erased, nil
}

func (c *Client) erase(ctx context.Context, tenant string) (erased api.Erased, err error) {
	// An unset variable in a script must not erase all that was sent with no tenant.
	if tenant == "" {
		return erased, contract.Invalid("tenant", "must name the tenant to erase")
	}
	var check contract.Checker
	check.Text("tenant", tenant)
	if err := cmp.Or(check.Err, contract.CheckTenant(tenant)); err != nil {
		return erased, err
	}
	order := broker.Erasure{Tenant: tenant}
	if erased.Submissions, order.Unlabelled, err = c.broker.EraseJobs(ctx, tenant); err != nil {
		return erased, err
	}
	if order.Sequence, err = c.broker.OrderErasure(ctx, order); err != nil {
		return erased, err
	}
	late, err := c.awaitReceipts(ctx, order.Sequence, &erased)
	if err != nil {
		return erased, err
	}
	if erased.Files, err = c.broker.EraseContent(ctx, tenant); err == nil && len(late) > 0 {
		err = contract.Refuse(api.CodeUnavailable,
			"it is gone from NATS, but not yet from %s: see the worker's log there, or upgrade it", strings.Join(late, ", "))
	}
	return erased, err
}

// awaitReceipts adds what the workers have erased, and returns the hosts that are up and have not.
func (c *Client) awaitReceipts(ctx context.Context, sequence uint64, erased *api.Erased) ([]string, error) {
	done := map[string]bool{}
	for began := time.Now(); ; {
		roster, err := c.broker.Roster(ctx, 0)
		if err != nil {
			return nil, err
		}
		var late []string
		for _, p := range roster {
			if done[p.ID] || p.State == broker.StateNoDaemon {
				continue
			}
			receipt, err := c.broker.Receipt(ctx, p.ID)
			if err != nil {
				return nil, err
			}
			if done[p.ID] = receipt.Sequence >= sequence; !done[p.ID] {
				late = append(late, p.Host)
			} else if receipt.Sequence == sequence {
				erased.Submissions, erased.Builds = erased.Submissions+receipt.Erased.Submissions, erased.Builds+receipt.Erased.Builds
				erased.Workspaces += receipt.Erased.Workspaces
			}
		}
		if len(late) == 0 || time.Since(began) >= c.patience {
			return late, nil
		}
		if err := contract.Sleep(ctx, receiptPeriod); err != nil {
			return nil, err
		}
	}
}
