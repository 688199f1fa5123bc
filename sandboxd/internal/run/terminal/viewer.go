package terminal

import (
	"bytes"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// Viewer is one connection to a terminal. What a read-only one types, signals or resizes is dropped.
type Viewer struct {
	terminal *terminal
	reader   *reader
	readOnly bool
}

// Event has one of its fields set.
type Event struct {
	Output []byte
	Size   *api.TerminalSize
	Result *api.CommandResult
}

// Terminal describes the terminal as it is now.
func (v *Viewer) Terminal() api.Terminal { return v.terminal.describe() }

// Next waits for an event: the size, the scrollback, all that follows, and last the result. It
// fails after Close, and with an *api.Error if the viewer has held up the terminal for too long.
func (v *Viewer) Next() (Event, error) { return v.reader.next() }

// Close leaves the terminal running. It may be called again, and during any other call.
func (v *Viewer) Close() { v.reader.close() }

// Signal signals the program's process group.
func (v *Viewer) Signal(signal unix.Signal) error {
	if v.readOnly {
		return nil
	}
	return v.terminal.process.Signal(signal)
}

// Resize sets the size for all viewers.
func (v *Viewer) Resize(size api.TerminalSize) error {
	if v.readOnly {
		return nil
	}
	return v.terminal.resize(size)
}

// Stdin blocks while the program does not read, until Close. Closing it does nothing.
func (v *Viewer) Stdin() io.WriteCloser { return keyboard{v} }

type keyboard struct{ *Viewer }

func (keyboard) Close() error { return nil }

func (k keyboard) Write(p []byte) (n int, _ error) {
	if k.readOnly {
		return len(p), nil
	}
	for chunk := range slices.Chunk(bytes.Clone(p), inputChunkBytes) {
		// The first try ignores Close, so that what was typed just before leaving arrives.
		select {
		case k.terminal.input <- chunk:
		default:
			select {
			case k.terminal.input <- chunk:
			case <-k.reader.closed:
				return n, io.ErrClosedPipe
			}
		}
		n += len(chunk)
	}
	return n, nil
}
