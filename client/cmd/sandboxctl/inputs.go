package main

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// maxInlineStdin is how much input travels in the request. More is uploaded.
const maxInlineStdin = 64 << 10

// inputFile is a local file that is to appear in the box.
type inputFile struct {
	name, path string
	executable bool
}

// parseInputs reads the --file flags. It adds program if that is the relative
// path of a local file and no flag provides it.
func parseInputs(specs []string, program string) ([]inputFile, error) {
	var inputs []inputFile
	has := func(name string) bool {
		return slices.ContainsFunc(inputs, func(in inputFile) bool { return in.name == name })
	}
	if len(specs) > api.MaxFiles {
		return nil, inputErrorf("--file: %d files are over the limit of %d", len(specs), api.MaxFiles)
	}
	for _, spec := range specs {
		name, path, named := strings.Cut(spec, "=")
		if !named {
			name, path = filepath.Base(spec), spec
		}
		in, err := newInputFile(name, path)
		if err != nil {
			return nil, inputErrorf("--file %q: %w", spec, err)
		}
		if has(in.name) {
			return nil, inputErrorf("--file %q: the box already gets a file named %q; rename one with NAME=PATH", spec, in.name)
		}
		inputs = append(inputs, in)
	}

	if strings.Contains(program, "/") && !filepath.IsAbs(program) && !has(filepath.Clean(program)) {
		if !filepath.IsLocal(program) {
			return nil, inputErrorf("%q is outside the working directory: use --file %s -- ./%s", program, program, filepath.Base(program))
		}
		in, err := newInputFile(program, program)
		if err != nil {
			return nil, inputErrorf("cannot send the program: %w", err)
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func newInputFile(name, path string) (inputFile, error) {
	info, err := os.Stat(path)
	if err != nil {
		return inputFile{}, err
	}
	if info.IsDir() {
		return inputFile{}, &os.PathError{Op: "read", Path: path, Err: syscall.EISDIR}
	}
	// Opening it to find out would disturb the writer of a named pipe.
	const readOK = 4
	if err := syscall.Access(path, readOK); err != nil {
		return inputFile{}, &os.PathError{Op: "open", Path: path, Err: err}
	}
	name, err = boxName(name)
	return inputFile{name: name, path: path, executable: info.Mode()&0o111 != 0}, err
}

// boxName returns name as the API wants it, without a leading "./".
func boxName(name string) (string, error) {
	clean := filepath.Clean(name)
	if !filepath.IsLocal(name) || clean == "." {
		return "", inputErrorf("%q is not the relative name of a file below /box", name)
	}
	return clean, nil
}

// sendInputs uploads the files. One that is also collected is made writable.
func sendInputs(ctx context.Context, c *client.Client, inputs []inputFile, collect []string) (map[string]api.Source, error) {
	files := make(map[string]api.Source, len(inputs))
	for _, in := range inputs {
		file, err := c.UploadFile(ctx, in.path)
		if err != nil {
			return nil, err
		}
		files[in.name] = api.Source{ID: file.ID, Executable: in.executable, Writable: slices.Contains(collect, in.name)}
	}
	return files, nil
}

// sendStdin reads stdin to its end. A terminal is left alone: the user would
// wait for output that cannot come before the input has ended.
func sendStdin(ctx context.Context, c *client.Client, stdin io.Reader) (api.Source, error) {
	if term.IsTerminal(stdin) {
		return api.Source{}, nil
	}
	var head bytes.Buffer
	done := make(chan error, 1)
	go func() {
		_, err := io.CopyN(&head, stdin, maxInlineStdin+1)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return api.Source{}, ctx.Err()
	case err := <-done:
		if err == io.EOF {
			return api.Bytes(head.Bytes()), nil
		} else if err != nil {
			return api.Source{}, inputErrorf("read standard input: %w", err)
		}
	}
	file, err := c.Upload(ctx, io.MultiReader(&head, stdin))
	return api.Stored(file.ID), err
}
