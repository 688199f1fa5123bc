package worker

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

var hashPattern = regexp.MustCompile(`(sha256:)?[0-9a-f]{64}`)

// redactedError replaces an error's text and keeps its cause.
type redactedError struct {
	text  string
	cause error
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.cause }

// withoutHiddenIDs names a hidden test's file by its place. The error ends up in a report or a
// refusal, which contestants see, and a file's id is all that it takes to download it.
func withoutHiddenIDs(err error, problem *api.Problem) error {
	places := map[api.FileID]string{}
	if u := problem.UnitTests; u != nil {
		for i, suite := range u.Suites {
			if problem.HidesSuite(suite.Name) {
				for _, id := range contract.FileIDs(suite.Files) {
					places[id] = fmt.Sprintf("(hidden, of problem.unit_tests.suites[%d])", i)
				}
			}
		}
	}
	for i, test := range problem.Tests {
		if !test.Hidden {
			continue
		}
		for _, id := range contract.FileIDs(test.Files, test.Input, test.Answer) {
			places[id] = fmt.Sprintf("(hidden, of problem.tests[%d])", i)
		}
	}
	redact := func(text string) string {
		return hashPattern.ReplaceAllStringFunc(text, func(hash string) string {
			if place, hidden := places[api.FileID("sha256:"+hash[len(hash)-64:])]; hidden {
				return place
			}
			return hash
		})
	}
	redacted := redactedError{cause: err, text: redact(err.Error())}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		clean := *refusal
		clean.Message = redact(clean.Message)
		redacted.cause = errors.Join(&clean, err) // errors.As finds the first.
	}
	return redacted
}
