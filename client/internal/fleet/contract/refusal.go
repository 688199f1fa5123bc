// Package contract holds what the client of one daemon and that of a fleet do alike,
// so that a judge sees the same refusals, checks and retries from both.
package contract

import (
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Code is the sentinel of an api.ErrorCode.
type Code api.ErrorCode

func (c Code) Error() string { return string(c) }

// Refusal ties an api.Error to the sentinel of its code.
type Refusal struct {
	Cause *api.Error
	// RetryAfter is the pause that the daemon asked for, if any.
	RetryAfter time.Duration
}

func (r Refusal) Error() string        { return r.Cause.Error() }
func (r Refusal) Unwrap() error        { return r.Cause }
func (r Refusal) Is(target error) bool { return target == Code(r.Cause.Code) }

// Invalid refuses a request that cannot be put on the wire as it stands.
func Invalid(field, format string, args ...any) error {
	return Refusal{Cause: &api.Error{
		Code:    api.CodeInvalidRequest,
		Field:   field,
		Message: field + ": " + fmt.Sprintf(format, args...),
	}}
}

// Refuse returns a refusal that concerns no one field.
func Refuse(code api.ErrorCode, format string, args ...any) error {
	return Refusal{Cause: &api.Error{Code: code, Message: fmt.Sprintf(format, args...)}}
}
