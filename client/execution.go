package client

import (
	"context"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// Execute builds a program, runs it once and waits for the result. Cancelling ctx
// kills it. Like a run, it runs at most once. OpenOutput reads a long output.
func (c *Client) Execute(ctx context.Context, execution api.Execution) (*api.ExecutionResult, error) {
	var result api.ExecutionResult
	err := contract.CheckExecution(execution)
	if err == nil {
		err = c.post(ctx, "/v1/executions", execution, &result)
	}
	if err != nil {
		return nil, fmt.Errorf("execute: %w", err)
	}
	return &result, nil
}
