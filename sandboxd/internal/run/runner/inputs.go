package runner

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// inputs holds the descriptors of one execution. They are opened only when it
// starts, so that a long queue costs none.
type inputs []io.Closer

func (in *inputs) close() {
	for _, file := range *in {
		_ = file.Close() // They were only read.
	}
}

// verify fails if a stored file was damaged while the program had it.
func (in inputs) verify() error {
	for _, file := range in {
		if handle, ok := file.(*store.Handle); ok {
			if err := handle.Verify(); err != nil {
				return err
			}
		}
	}
	return nil
}

// spec describes the job to a box, and adds what it opens to open.
func (j *Job) spec(at Placement, open *inputs) (isolate.Spec, error) {
	spec := isolate.Spec{
		Argv:   j.request.Argv,
		Env:    environment(j.request.Env, j.request.Deterministic, j.network.Env()...),
		Files:  make([]isolate.File, len(j.names)),
		Stdin:  at.Stdin,
		Stdout: at.Stdout,
		Stderr: at.Stderr,
		Direct: at.Direct,
		Limits: isolate.Limits{
			CPU:         j.limits.CPU.Std(),
			Wall:        j.limits.Wall.Std(),
			MemoryBytes: int64(j.limits.Memory),
			Processes:   j.limits.Processes,
			OutputBytes: int64(j.limits.Output),
			DiskBytes:   int64(j.limits.Disk),
			StackBytes:  int64(j.limits.Stack),
		},
		CPUs: at.CPUs,
		User: at.User,

		CountInstructions: j.request.CountInstructions,
	}
	var err error
	if spec.Stdin == nil {
		if spec.Stdin, err = j.openStdin(open); err != nil {
			return isolate.Spec{}, fmt.Errorf("open the standard input: %w", err)
		}
	}
	for i, name := range j.names {
		if spec.Files[i], err = j.openFile(name, open); err != nil {
			return isolate.Spec{}, fmt.Errorf("open the content of %q: %w", name, err)
		}
	}
	spec.Files = append(spec.Files, at.Files...)
	return spec, nil
}

// openStdin returns nil when the request has no input. Empty input is a file
// like any other, for programs that fstat or seek it.
func (j *Job) openStdin(open *inputs) (*os.File, error) {
	source := j.request.Stdin
	if source.IsZero() {
		return nil, nil
	}
	if source.ID != "" {
		return j.openStored(source.ID, open)
	}
	file, err := isolate.MemoryFile(source.Inline())
	if err == nil {
		*open = append(*open, file)
	}
	return file, err
}

func (j *Job) openFile(name string, open *inputs) (isolate.File, error) {
	source := j.request.Files[name]
	file := isolate.File{Name: name, Executable: source.Executable}
	var err error
	switch {
	case source.Text != nil:
		file.Content = strings.NewReader(*source.Text)
	case source.Base64 != nil:
		file.Content = bytes.NewReader(source.Base64)
	case source.Writable:
		file.Content, err = j.openStored(source.ID, open)
	default:
		file.Shared, err = j.openStored(source.ID, open)
	}
	return file, err
}

func (j *Job) openStored(id api.FileID, open *inputs) (*os.File, error) {
	handle, err := j.runner.Store.Get(id)
	if err != nil {
		return nil, err
	}
	*open = append(*open, handle)
	return handle.File(), handle.Warm()
}
