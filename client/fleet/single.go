package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Find returns the id of the submission that a tenant sent with an idempotency key, or fails with client.ErrNotFound.
func (c *Client) Find(ctx context.Context, tenant, key string) (id string, _ error) {
	record, err := c.submissionRecord(ctx, newID(tenant, key))
	if err != nil {
		return "", fmt.Errorf("find the submission of key %.64q: %w", key, err)
	}
	return record.ID, nil
}

// Request returns a submission that has an [api.SingleRun], as it was sent. It fails with
// client.ErrNotFound for any other, and for one that ended without a host's result.
func (c *Client) Request(ctx context.Context, id string) (*api.Submission, error) {
	_, outcome, err := c.singleRun(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("get the request of submission %.64q: %w", id, err)
	}
	return outcome.Request, nil
}

// DeleteRecord removes from the broker a finished submission that has an [api.SingleRun], and
// frees its key. The host that ran it keeps its record.
func (c *Client) DeleteRecord(ctx context.Context, id string) error {
	record, _, err := c.singleRun(ctx, id)
	if err == nil && !record.Done() {
		err = contract.Refuse(api.CodeInUse, "it is not done yet")
	}
	if err == nil {
		err = c.broker.Forget(ctx, record)
	}
	if err != nil {
		return fmt.Errorf("delete the record of submission %.64q: %w", id, err)
	}
	c.broker.DropBody(ctx, *record.Outcome)
	return nil
}

// singleRun returns a record with its request. That is in the queue until the outcome has it.
func (c *Client) singleRun(ctx context.Context, id string) (record broker.Record, outcome broker.Outcome, err error) {
	if record, err = c.submissionRecord(ctx, id); err == nil && !record.Done() {
		var data []byte
		if data, err = c.broker.QueuedRequest(ctx, record); data != nil {
			err = json.Unmarshal(data, &outcome.Request)
		} else if err == nil || errors.Is(err, client.ErrNotFound) {
			record, err = c.submissionRecord(ctx, id) // It has ended meanwhile.
		}
	}
	if err == nil && record.Done() {
		err = c.broker.UnpackResult(ctx, *record.Outcome, &outcome)
	}
	if err == nil && (outcome.Request == nil || outcome.Request.Run == nil) {
		err = contract.Refuse(api.CodeNotFound, "the fleet keeps the requests only of single runs that wait or have run")
	}
	return record, outcome, err
}
