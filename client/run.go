package client

import (
	"context"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Run runs one program in a new box and waits for its result. Cancelling ctx
// kills the program. A run is sent again only after a 429, which says that
// nothing ran: after ErrConnectionLost the caller decides whether to repeat it.
func (c *Client) Run(ctx context.Context, run api.Run) (*api.Result, error) {
	var result api.Result
	err := contract.CheckRun(run)
	if err == nil {
		err = c.post(ctx, "/v1/runs", run, &result)
	}
	if err != nil {
		return nil, fmt.Errorf("run: %w", err)
	}
	return &result, nil
}
