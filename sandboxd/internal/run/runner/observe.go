package runner

import (
	"context"
	"time"
)

// Execute runs the job in a fresh box. It may be called many times, also
// concurrently, until Close. A fault of ours is logged and has the status
// internal_error.
func (j *Job) Execute(ctx context.Context, at Placement) Outcome {
	start := time.Now()
	out := j.execute(ctx, at)
	if j.runner.OnRun != nil {
		j.runner.OnRun(out.Status, time.Since(start)-time.Duration(out.Usage.Wall))
	}
	return out
}
