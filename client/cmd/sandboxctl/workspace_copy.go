package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/archive"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

func newCopyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "cp SOURCE ID:PATH | ID:PATH DEST",
		Short: "Copy a file or folder to or from a workspace",
		Long: `Copy a file or folder to or from a workspace.

As with cp -r, the copy goes into a destination that is a folder, and otherwise
takes its name. "dir/." copies what is in dir. A relative PATH starts at /box.
A local "-" is a tar on standard input or output. Write a local name with a
colon as ./a:b.`,
		Example: `  sandboxctl workspace cp lab $id:
  sandboxctl workspace cp $id:lab/report.txt .`,
		Args: cobra.ExactArgs(2),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) error {
			from, to := parsePlace(args[0]), parsePlace(args[1])
			err := a.copy(ctx, c, from, to)
			if isLocalMistake(err) || isForbiddenPath(ctx, c, cmp.Or(from.id, to.id), err) {
				return inputError{err}
			} else if errors.Is(err, client.ErrDiskFull) { // the workspace's, so no fault of the host
				a.notef("%v", err)
				return exitNotOK
			}
			return err
		}),
	}
}

// place is an argument of cp. A local one has no id.
type place struct {
	inWorkspace bool
	id, path    string
}

func parsePlace(arg string) place {
	if id, path, ok := strings.Cut(arg, ":"); ok && !strings.Contains(id, "/") {
		return place{inWorkspace: true, id: id, path: path}
	}
	return place{path: arg}
}

func (a *app) copy(ctx context.Context, c *client.Client, from, to place) error {
	switch {
	case from.inWorkspace == to.inWorkspace:
		return inputErrorf("exactly one side must be ID:PATH; write a local name with a colon as ./a:b")
	case to.inWorkspace && from.path == "-":
		if term.IsTerminal(a.stdin) {
			return inputErrorf("- reads a tar from standard input, which is a terminal")
		}
		return c.CopyTarTo(ctx, to.id, a.stdin, to.path)
	case to.inWorkspace:
		return c.CopyTo(ctx, to.id, from.path, to.path, archive.WithSkipHook(func(path string) {
			a.notef("left out %q: it is a device, FIFO or socket", path)
		}))
	case to.path != "-":
		return c.CopyFrom(ctx, from.id, from.path, to.path)
	case a.json || term.IsTerminal(a.stdout):
		return inputErrorf("a tar goes neither to a terminal nor with --json: name a file or folder")
	}
	r, err := c.CopyTarFrom(ctx, from.id, from.path)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	_, err = io.Copy(a.stdout, r)
	return outputError(err)
}

func isLocalMistake(err error) bool {
	return !errors.As(err, new(*api.Error)) && (errors.Is(err, archive.ErrInvalid) ||
		errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR))
}

// isForbiddenPath tells a file that the user may not access from a daemon that the user may not use.
func isForbiddenPath(ctx context.Context, c *client.Client, id string, err error) bool {
	if !errors.Is(err, client.ErrForbidden) {
		return false
	}
	_, err = c.Workspace(ctx, id)
	return err == nil
}
