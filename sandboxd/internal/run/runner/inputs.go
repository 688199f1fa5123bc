package runner

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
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

// describe puts the job in the monitor's terms, and adds what it opens to open.
func (j *Job) describe(at Placement, open *inputs) (run protocol.Run, _ *boxes.Box, err error) {
	run = protocol.Run{
		Program: protocol.Program{
			Argv:   j.request.Argv,
			Env:    environment(j.request, j.network.Env()...),
			Direct: at.Direct,
			Limits: boxes.Limits(j.limits),
			CPUs:   at.CPUs,
		},
		Keep:              len(j.request.Collect) > 0 || at.Harvest != nil,
		NoNewFiles:        at.NoNewFiles,
		MergeStderr:       j.request.MergeStderr,
		CountInstructions: j.request.CountInstructions,
		// With memory files a program never waits for the daemon. They may take a second
		// try, so a run that others can see or talk to gets pipes.
		OutputFiles:    at.Watch == nil && len(at.Direct) == 0 && !j.network.Loopback(),
		ExpectedOutput: int64(at.ExpectedOutput),
		AddressSpace:   int64(j.request.Rlimits.AddressSpace),
		Data:           int64(j.request.Rlimits.Data),
	}
	if at.HeadOnly {
		run.HeadBytes = int64(api.InlineOutputBytes)
	}
	stdin := at.Stdin
	if stdin == nil {
		if stdin, err = j.openStdin(open); err != nil {
			return run, nil, fmt.Errorf("open the standard input: %w", err)
		}
	}
	if stdin != nil {
		run.Program.Direct = append([]boxapi.Descriptor{{Number: 0, File: stdin}}, at.Direct...)
	}
	files := make([]boxapi.File, len(j.names))
	for i, name := range j.names {
		if files[i], err = j.openFile(name, open); err != nil {
			return run, nil, fmt.Errorf("open the content of %q: %w", name, err)
		}
	}
	box, err := j.runner.Monitor.NewBox(j.kind(), at.User, slices.Concat(files, at.Files))
	return run, box, err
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
	file, err := boxapi.MemoryFile(store.InlineBytes(source))
	if err == nil {
		*open = append(*open, file)
	}
	return file, err
}

func (j *Job) openFile(name string, open *inputs) (boxapi.File, error) {
	source := j.request.Files[name]
	file := boxapi.File{Name: name, Executable: source.Executable}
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
