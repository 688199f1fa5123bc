package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

func newRecordingCommand(a *app) *cobra.Command {
	var deletes bool
	cmd := &cobra.Command{
		Use:   "recording [flags] ID TERMINAL",
		Short: "Print the daemon's recording of a terminal, or delete it",
		Long: `Print the daemon's recording of a terminal as asciicast v2, or delete it.

TERMINAL is an id, or a name, which means the newest terminal with that name.`,
		Example: `  sandboxctl workspace recording $id main > main.cast`,
		Args:    cobra.ExactArgs(2),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) error {
			if !deletes {
				return copyRecording(ctx, c, args[0], args[1], func(r io.Reader) error { return outputError(term.Copy(a.stdout, r)) })
			}
			err := c.DeleteRecording(ctx, args[0], args[1])
			if errors.Is(err, client.ErrInUse) {
				return inputError{err}
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&deletes, "delete", false, "delete the recording of a terminal that has ended")
	return cmd
}

func copyRecording(ctx context.Context, c *client.Client, id, terminal string, take func(io.Reader) error) error {
	r, err := c.Recording(ctx, id, terminal)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	return take(r)
}

// recordFile holds the flags that name a file for a recording.
type recordFile struct {
	record    string
	overwrite bool
}

func (r *recordFile) addFlags(cmd *cobra.Command, usage string) {
	cmd.Flags().Var(&parsedFlag[string]{target: &r.record, kind: "file", parse: parsePath}, "record", usage)
	cmd.Flags().BoolVar(&r.overwrite, "overwrite", false, "let --record replace a file")
}

// create makes the file private, as a screen can show secrets.
func (r *recordFile) create() (*os.File, error) {
	exists := os.O_EXCL
	if r.overwrite {
		exists = os.O_TRUNC
	}
	file, err := os.OpenFile(r.record, os.O_WRONLY|os.O_CREATE|exists, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists: record to another file, or add --overwrite", r.record)
	} else if err != nil {
		return nil, fmt.Errorf("record: %w", err)
	}
	return file, nil
}
