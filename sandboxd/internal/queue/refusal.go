package queue

import (
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// FullError refuses work because too much waits. It matches ErrFull.
type FullError struct {
	Reason string
	// RetryAfter estimates when there will be room.
	RetryAfter time.Duration
}

func (e *FullError) Error() string { return ErrFull.Error() + ": " + e.Reason }

// Is makes errors.Is find ErrFull.
func (e *FullError) Is(target error) bool { return target == ErrFull }

// Unwrap returns the refusal as the client gets it.
func (e *FullError) Unwrap() error {
	return &api.Error{Code: api.CodeQueueFull, Message: e.Error(), RetryAfter: api.Duration(e.RetryAfter)}
}
