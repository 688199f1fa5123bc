package terminal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/asciicast"
)

// markerBytes is kept free for the marker that ends a full recording.
const markerBytes = 256

// recording is one that is being written. Its terminal's mu guards it.
type recording struct {
	api.Recording
	folder      *folder
	id          string
	file, notes *os.File
	cast        *asciicast.Writer
	// overflow is why the last event was not written.
	overflow error
}

func (r *recording) output(p []byte) { r.add(func() { _, _ = r.cast.Write(p) }) }

func (r *recording) resize(size api.TerminalSize) {
	r.add(func() { r.cast.Resize(int(size.Columns), int(size.Rows)) })
}

// add calls event, and stops the recording if what that gave to cast was not written.
func (r *recording) add(event func()) {
	if r.Stopped != "" {
		return
	}
	if event(); r.overflow == nil {
		return
	}
	r.Stopped = "the recording stops here: " + r.overflow.Error()
	r.cast.Mark(r.Stopped)
	err := r.note(map[string]api.Recording{"recording": r.Recording})
	r.folder.log.Warn("recording stopped", "terminal", r.id, "reason", errors.Join(r.overflow, err))
}

// lineWriter takes the lines of a cast. It never fails, since the cast would then write no marker.
type lineWriter struct{ *recording }

func (w lineWriter) Write(line []byte) (int, error) {
	if err := w.append(line); w.overflow == nil {
		w.overflow = err
	}
	return len(line), nil
}

// append writes all of a line or none of it.
func (r *recording) append(line []byte) error {
	size := api.Size(len(line))
	switch {
	case r.Stopped != "": // Only the marker comes now.
		r.folder.charge(0, size)
	case r.Size+size > api.MaxRecordingBytes-markerBytes:
		return fmt.Errorf("it is full, at %v", api.MaxRecordingBytes)
	case !r.folder.take(size):
		return fmt.Errorf("the workspace's recordings are full, at %v", api.MaxRecordedBytes)
	}
	if _, err := r.file.Write(line); err != nil {
		r.folder.charge(0, -size)
		_ = r.file.Truncate(int64(r.Size)) // If this fails too, only the last line is damaged.
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure.Err
		}
		return fmt.Errorf("the daemon cannot write to its disk: %w", err)
	}
	r.Size += size
	return nil
}

func (r *recording) note(update any) error { return json.NewEncoder(r.notes).Encode(update) }

// close takes the terminal's last description, and returns it with the recording's.
func (r *recording) close(last api.Terminal) api.Terminal {
	r.add(func() { _ = r.cast.Flush() })
	last.Recording = new(r.Recording)
	if err := errors.Join(r.note(last), r.file.Sync(), r.notes.Sync(), r.file.Close(), r.notes.Close()); err != nil {
		r.folder.log.Error("cannot complete a recording", "terminal", r.id, "error", err)
	}
	return last
}

// discard removes the recording of a terminal that did not start.
func (r *recording) discard(d api.Terminal, workspaceEnded bool) {
	_, _ = r.file.Close(), r.notes.Close() // Either may be nil.
	d.Recording = &r.Recording
	if err := r.folder.remove(d); err != nil {
		r.folder.log.Error("cannot discard a recording", "terminal", r.id, "error", err)
	}
	if workspaceEnded {
		// The folders may have been made anew after its deletion. One that holds anything stays.
		_, _ = os.Remove(r.folder.path), os.Remove(filepath.Dir(r.folder.path))
	}
}
