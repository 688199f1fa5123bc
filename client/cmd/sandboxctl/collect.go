package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

const elfMagic = "\x7fELF"

// outputFile is a file in the box that is to be saved locally.
type outputFile struct{ name, path string }

// parseOutputs reads the --collect flags.
func parseOutputs(specs []string) ([]outputFile, error) {
	var outputs []outputFile
	for _, spec := range specs {
		name, path, hasPath := strings.Cut(spec, "=")
		name, err := boxName(name)
		if err != nil {
			return nil, inputErrorf("--collect %q: %w", spec, err)
		}
		if !hasPath {
			path = name
		}
		if info, err := os.Stat(path); path == "" || (err == nil && info.IsDir()) {
			return nil, inputErrorf("--collect %q: %q is not the path of a file", spec, path)
		}
		path = filepath.Clean(path)
		if slices.ContainsFunc(outputs, func(o outputFile) bool { return o.name == name || o.path == path }) {
			return nil, inputErrorf("--collect %q: its name or its path is given twice", spec)
		}
		outputs = append(outputs, outputFile{name, path})
	}
	return outputs, nil
}

// saveOutputs saves what was collected, and reports whether that was everything.
func (a *app) saveOutputs(ctx context.Context, c *client.Client, outputs []outputFile, result *api.Result) (bool, error) {
	complete := true
	for _, out := range outputs {
		file := result.Files[out.name]
		if file.ID == "" {
			complete = false
			if file.Error != "" {
				a.notef("%s was not collected: %s", out.name, term.Escape(file.Error))
			}
			continue
		}
		if err := save(ctx, c, file.ID, out.path); err != nil {
			return false, fmt.Errorf("save %s: %w", out.name, err)
		}
	}
	return complete, nil
}

// save writes in place, as a shell's > does, so that path may be a pipe or a
// device. The API carries no mode; a new file is executable if it is ELF.
func save(ctx context.Context, c *client.Client, id api.FileID, path string) error {
	body, err := c.Download(ctx, id)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	content := bufio.NewReader(body)
	mode := os.FileMode(0o666)
	if magic, _ := content.Peek(len(elfMagic)); string(magic) == elfMagic {
		mode = 0o777
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return inputError{err}
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return inputError{err}
	}
	return errors.Join(outputError(term.Copy(f, content)), f.Close())
}
