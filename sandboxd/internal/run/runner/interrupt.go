package runner

import (
	"context"

	"github.com/sandboxd/sandboxd/client/api"
)

// Verdict is a cause for cancelling the context of Execute, for a limit that
// the caller enforces. The run then gets this status instead of cancelled, and
// its output and files are kept as after any other limit.
type Verdict struct {
	Status  api.Status
	Message string
}

func (v *Verdict) Error() string { return v.Message }

// Unfinished is the outcome of a job that cause kept from being executed:
// cancelled if cause is the end of ctx, and otherwise a logged internal_error.
func (j *Job) Unfinished(ctx context.Context, cause error) Outcome { return j.unfinished(ctx, cause) }
