package runner

import (
	"context"
	"fmt"
	"io"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
)

// runUntilDecided runs the program again if its memory files changed how it went. There
// are at most three tries: files, files as large as the limit, and pipes.
func runUntilDecided(ctx context.Context, box *boxes.Box, run protocol.Run, stdout, stderr io.Writer) (protocol.Ran, error) {
	for {
		ran, err := box.Run(ctx, run, stdout, stderr)
		switch limit := run.Program.Limits.OutputBytes; {
		case err != nil || !ran.OutputCharged && !ran.OutputReopened:
			return ran, err
		case ran.OutputCharged && run.ExpectedOutput < limit:
			run.ExpectedOutput = limit
		default:
			run.OutputFiles = false
		}
		// A run with memory files inherits nothing but its input.
		for _, input := range run.Program.Direct {
			if _, err := input.File.Seek(0, io.SeekStart); err != nil {
				return ran, fmt.Errorf("rewind the input: %w", err)
			}
		}
	}
}

// expectedOutput guesses for a run that has no answer to go by: a caller who sends
// much input and sets the output limit expects about as much back.
func (j *Job) expectedOutput() api.Size { return min(j.stdinSize, j.request.Limits.Output) }
