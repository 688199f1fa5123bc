package main

import (
	"context"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/execution"
)

// currentExecutions hands each request to the newest generation.
type currentExecutions struct{ d *daemon }

func (c currentExecutions) Execute(ctx context.Context, e *api.Execution) (api.ExecutionResult, error) {
	judge := c.d.current.Load().judge
	return execution.Service{Runner: judge.Runner, Builder: judge.Builder}.Execute(ctx, e)
}
