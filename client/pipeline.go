package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

// RunPipeline runs several programs at once, joined by pipes, and waits until all
// have ended. Cancelling ctx kills them. Like a run, it runs at most once.
func (c *Client) RunPipeline(ctx context.Context, pipeline api.Pipeline) (*api.PipelineResult, error) {
	var result api.PipelineResult
	err := checkPipeline(pipeline)
	if err == nil {
		err = c.post(ctx, "/v1/pipelines", pipeline, &result)
	}
	if err != nil {
		return nil, fmt.Errorf("run a pipeline: %w", err)
	}
	return &result, nil
}

func checkPipeline(pipeline api.Pipeline) error {
	for i, run := range pipeline.Runs {
		if fault, ok := errors.AsType[*api.Error](contract.CheckRun(run)); ok {
			place := fmt.Sprintf("runs[%d].", i)
			return contract.Refusal{Cause: &api.Error{Code: fault.Code, Field: place + fault.Field, Message: place + fault.Message}}
		}
	}
	var c contract.Checker
	c.Text("tenant", pipeline.Tenant)
	return c.Err
}
