package client

import (
	"context"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
)

// Execute builds a program, runs it once and waits for the result. Cancelling ctx
// kills it. Like a run, it runs at most once. OpenOutput reads a long output.
func (c *Client) Execute(ctx context.Context, execution api.Execution) (*api.ExecutionResult, error) {
	var result api.ExecutionResult
	err := checkExecution(execution)
	if err == nil {
		err = c.post(ctx, "/v1/executions", execution, &result)
	}
	if err != nil {
		return nil, fmt.Errorf("execute: %w", err)
	}
	return &result, nil
}

func checkExecution(e api.Execution) error {
	if err := checkRun(api.Run{Stdin: e.Stdin, Files: e.Files, Limits: e.Limits, Tenant: e.Tenant}); err != nil {
		return err
	}
	var c checker
	c.text("language", e.Language)
	c.text("main", e.Main)
	c.list("compile_args", e.CompileArgs)
	c.list("args", e.Args)
	c.duration("compile_limits.cpu_ms", e.CompileLimits.CPU)
	c.duration("compile_limits.wall_ms", e.CompileLimits.Wall)
	return c.err
}
