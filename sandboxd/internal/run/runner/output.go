package runner

import (
	"errors"
	"fmt"
	"io"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
)

// planOutput gives a run memory files for its output, so that it never waits for
// the daemon. That may take a second try, so a run that others can see or talk to
// gets pipes.
func (j *Job) planOutput(spec *isolate.Spec, at Placement) {
	spec.OutputFiles = at.Watch == nil && len(at.Direct) == 0 && !j.network.Loopback()
	spec.ExpectedOutputBytes = int64(at.ExpectedOutput)
}

// replanOutput prepares spec for another try, if err asks for one. Otherwise it returns err.
// There are at most three tries: files, files as large as the limit, and pipes.
func replanOutput(spec *isolate.Spec, err error) error {
	charged := errors.Is(err, isolate.ErrOutputCharged)
	switch {
	case charged && spec.ExpectedOutputBytes < spec.Limits.OutputBytes:
		spec.ExpectedOutputBytes = spec.Limits.OutputBytes
	case charged || errors.Is(err, isolate.ErrOutputReopened):
		spec.OutputFiles = false
	default:
		return err
	}
	return rewindInputs(spec)
}

func rewindInputs(spec *isolate.Spec) error {
	var read []io.Reader
	if spec.Stdin != nil {
		read = append(read, spec.Stdin)
	}
	for _, file := range spec.Files {
		if file.Content != nil {
			read = append(read, file.Content)
		}
	}
	for _, r := range read {
		seeker, ok := r.(io.Seeker)
		if !ok {
			return fmt.Errorf("an input of type %T cannot be read again", r)
		}
		if _, err := seeker.Seek(0, io.SeekStart); err != nil {
			return fmt.Errorf("rewind an input: %w", err)
		}
	}
	return nil
}

// expectedOutput guesses for a run that has no answer to go by: a caller who sends
// much input and sets the output limit expects about as much back.
func (j *Job) expectedOutput() api.Size { return min(j.stdinSize, j.request.Limits.Output) }
