package terminal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/asciicast"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

// A recording is two files, named by the terminal's id. The notes are lines of JSON, each of which
// updates an api.Terminal. Both are only appended to, so that a crash spoils nothing and no
// new file gets in the way of removing the folder.
const (
	castSuffix  = ".cast"
	notesSuffix = ".jsonl"
)

// folder holds the recordings of one workspace.
type folder struct {
	path string
	log  *slog.Logger

	mu    sync.Mutex
	count int
	size  api.Size
}

func (f *folder) file(id, suffix string) string { return filepath.Join(f.path, id+suffix) }

// load describes the recordings. None of them is being written.
func (f *folder) load() (all []api.Terminal, _ error) {
	var size api.Size
	err := disk.EachName(os.Open, f.path, func(name string) error {
		id, isCast := strings.CutSuffix(name, castSuffix)
		if !isCast {
			return nil
		}
		d, err := f.describe(id)
		if err == nil {
			all, size = append(all, d), size+d.Recording.Size
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the recordings: %w", err)
	}
	f.charge(len(all), size)
	return all, nil
}

func (f *folder) describe(id string) (d api.Terminal, _ error) {
	info, err := os.Stat(f.file(id, castSuffix))
	if err != nil {
		return d, err
	}
	// With damaged notes, the recording can still be read and deleted.
	notes, err := os.ReadFile(f.file(id, notesSuffix))
	for line := range bytes.Lines(notes) {
		err = errors.Join(err, json.Unmarshal(line, &d))
	}
	if err != nil {
		f.log.Warn("cannot read the notes on a recording", "terminal", id, "error", err)
	}
	if d.Recording == nil {
		d.Recording = &api.Recording{}
	}
	d.ID, d.State, d.Viewers, d.Recording.Size = id, api.TerminalEnded, 0, api.Size(info.Size())
	return d, nil
}

func (f *folder) charge(count int, size api.Size) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count, f.size = f.count+count, f.size+size
}

// take charges size, if there is room for it.
func (f *folder) take(size api.Size) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	fits := f.size+size <= api.MaxRecordedBytes
	if fits {
		f.size += size
	}
	return fits
}

// checkRoom refuses to make room by itself: whoever can open terminals could then erase the past.
func (f *folder) checkRoom() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	// With less than this left, a recording would stop as soon as it began.
	const leastRoom = api.MiB
	if f.count >= api.MaxRecordings || f.size > api.MaxRecordedBytes-leastRoom {
		return refuse.Field(api.CodeQuotaExceeded, "record", "the workspace has %d recordings of %v together, and the most is %d of %v: delete one",
			f.count, f.size, api.MaxRecordings, api.MaxRecordedBytes)
	}
	return nil
}

// create starts the recording of a terminal whose TERM is kind.
func (f *folder) create(d api.Terminal, kind string) (_ *recording, err error) {
	if err := f.checkRoom(); err != nil {
		return nil, err
	}
	f.charge(1, 0)
	r := &recording{folder: f, id: d.ID}
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL | os.O_APPEND
	if err = os.MkdirAll(f.path, 0o700); err == nil {
		r.file, err = os.OpenFile(f.file(d.ID, castSuffix), flags, 0o600)
	}
	if err == nil {
		r.notes, err = os.OpenFile(f.file(d.ID, notesSuffix), flags, 0o600)
	}
	if err == nil {
		err = r.note(d)
	}
	if err == nil {
		r.cast, err = asciicast.NewWriter(lineWriter{r}, int(d.Size.Columns), int(d.Size.Rows), kind)
	}
	if err == nil {
		err = r.overflow
	}
	if err == nil {
		return r, nil
	}
	r.discard(d, false)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return nil, refuse.Field(api.CodeDiskFull, "record", "the daemon's disk has no room for a recording")
	}
	return nil, fmt.Errorf("start a recording: %w", err)
}

// open stops at the size in d, which is the end of a line even while more are written.
func (f *folder) open(d api.Terminal) (io.ReadCloser, error) {
	file, err := os.Open(f.file(d.ID, castSuffix))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refuse.Request(api.CodeNotFound, "the recording of the terminal %s was deleted", d.ID)
	} else if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.LimitReader(file, int64(d.Recording.Size)), file}, nil
}

func (f *folder) remove(d api.Terminal) error {
	for _, suffix := range []string{notesSuffix, castSuffix} {
		if err := os.Remove(f.file(d.ID, suffix)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("delete a recording: %w", err)
		}
	}
	f.charge(-1, -d.Recording.Size)
	return nil
}
