package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/problem"
)

// exitStatus is the process's exit status. A command returns one as its error
// when it has already printed its message.
type exitStatus int

const (
	exitOK    exitStatus = 0 // ok, accepted, verified
	exitNotOK exitStatus = 1 // any other verdict
	exitUsage exitStatus = 2 // wrong usage or input
	exitFault exitStatus = 3 // a fault of ours, never of the program
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// inputError is a mistake in what the user gave us.
type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

func inputErrorf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

func exitStatusOf(err error) exitStatus {
	var status exitStatus
	switch {
	case err == nil:
		return exitOK
	case errors.As(err, &status):
		return status
	case errors.Is(err, context.Canceled), errors.Is(err, client.ErrQuotaExceeded):
		return exitNotOK
	case errors.As(err, new(inputError)),
		errors.Is(err, problem.ErrInvalid),
		errors.Is(err, problem.ErrUnsupported),
		errors.Is(err, problem.ErrLanguageUnavailable),
		errors.Is(err, client.ErrInvalidRequest),
		errors.Is(err, client.ErrNotFound),
		errors.Is(err, client.ErrTooLarge):
		return exitUsage
	default:
		return exitFault
	}
}
