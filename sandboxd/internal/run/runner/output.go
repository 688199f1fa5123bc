package runner

import (
	"context"
	"fmt"
	"io"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/clip"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// capture receives one output stream. It keeps the start in memory, and touches
// the store only when the stream outgrows that.
type capture struct {
	clip.Buffer
	store *store.Store
	spill *store.Writer
}

func newCapture(files *store.Store) *capture {
	return &capture{Buffer: clip.Buffer{HeadBytes: api.InlineOutputBytes}, store: files}
}

func (c *capture) Write(p []byte) (int, error) {
	if c.Size+api.Size(len(p)) > c.HeadBytes {
		if err := c.writeToStore(p); err != nil {
			return 0, fmt.Errorf("store the output: %w", err)
		}
	}
	return c.Buffer.Write(p)
}

func (c *capture) writeToStore(p []byte) error {
	if c.spill == nil {
		spill, err := c.store.NewOutputWriter()
		if err != nil {
			return err
		}
		c.spill = spill
		if _, err := spill.Write(c.Head()); err != nil {
			return err
		}
	}
	_, err := c.spill.Write(p)
	return err
}

// inline describes the stream without storing it. cut says that the output limit
// cost it bytes.
func (c *capture) inline(cut bool) api.Output {
	out := c.Output(api.InlineOutputBytes)
	out.Truncated = out.Truncated || cut
	return out
}

// commit stores a stream that did not fit inline, and returns its id.
func (c *capture) commit() (api.FileID, error) {
	if c.spill == nil {
		return "", nil
	}
	file, err := c.spill.Commit()
	if err != nil {
		return "", fmt.Errorf("store the output: %w", err)
	}
	c.spill = nil
	return file.ID, nil
}

// discard drops what was spilled and not committed.
func (c *capture) discard() {
	if c.spill != nil {
		c.spill.Abort()
		c.spill = nil
	}
}

// Recorder is a writer that keeps the start of a stream as a run's output is kept. Writing
// never fails; Output reports any fault.
type Recorder struct {
	kept *capture
	room api.Size
	cut  bool
	err  error
}

// Record returns a recorder of that many bytes. The caller calls Output once.
func (r *Runner) Record(bytes api.Size) *Recorder {
	return &Recorder{kept: newCapture(r.Store), room: bytes}
}

func (r *Recorder) Write(p []byte) (int, error) {
	part := p[:min(api.Size(len(p)), r.room)]
	r.room, r.cut = r.room-api.Size(len(part)), r.cut || len(part) < len(p)
	if r.err == nil && len(part) > 0 {
		_, r.err = r.kept.Write(part)
	}
	return len(p), nil
}

// Output stores and describes what was kept.
func (r *Recorder) Output() (out api.Output, err error) {
	defer r.kept.discard()
	if out = r.kept.inline(r.cut); r.err != nil {
		return out, r.err
	}
	out.ID, err = r.kept.commit()
	return out, err
}

// runWithRetries runs the program again if writing its output to memory files changed the result.
// There are at most three tries: files, files as large as the limit, and pipes.
func runWithRetries(ctx context.Context, box *boxes.Box, run protocol.Run, stdout, stderr io.Writer) (protocol.Ran, error) {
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

// expectedOutput guesses the size of the output of a run that has no answer file:
// a caller who sends much input and sets the output limit expects about as much back.
func (j *Job) expectedOutput() api.Size { return min(j.stdinSize, j.request.Limits.Output) }
