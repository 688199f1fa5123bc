package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/asciicast"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// onTerminal gives the command a terminal like ours, and passes all bytes as they are.
func (s *session) onTerminal(ctx context.Context) (_ *api.CommandResult, err error) {
	size := s.size()
	s.command.Terminal, s.streams.Stdout = &size, s.app.stdout
	if kind := os.Getenv("TERM"); kind != "" && s.command.Env["TERM"] == "" {
		s.command.Env["TERM"] = kind
	}
	if s.streams.Stdin != nil && !term.IsTerminal(s.streams.Stdin) {
		s.streams.Stdin = io.MultiReader(s.streams.Stdin, ctrlD{})
	}
	s.streams.Stdin = withDetachKey(s.streams.Stdin, s.detachKey)
	if s.record != "" {
		file, failure := s.startRecording(ctx, size)
		if failure != nil {
			return nil, failure
		}
		defer func() {
			if failure := cmp.Or(s.cast.Flush(), file.Close()); failure != nil && err == nil {
				err = fmt.Errorf("record: %w", failure)
			}
		}()
		// What cannot be recorded is not shown either: the session ends.
		s.streams.Stdout = io.MultiWriter(s.cast, s.app.stdout)
	}
	return s.runRaw(ctx)
}

// runRaw is runAttached with every key passed on as it is typed.
func (s *session) runRaw(ctx context.Context) (*api.CommandResult, error) {
	s.streams.Stderr = s.streams.Stdout
	if s.noStdin {
		return s.runAttached(ctx)
	}
	restore, err := term.MakeRaw(s.app.stdin)
	if err != nil {
		return nil, err
	}
	defer restore()
	return s.runAttached(ctx)
}

func (s *session) size() api.TerminalSize {
	columns, rows := term.SizeOf(s.app.stdin, s.app.stdout, s.app.stderr)
	return api.TerminalSize{Rows: uint16(rows), Columns: uint16(columns)}
}

// followSize passes on a change of our terminal's size.
func (s *session) followSize(process *client.Process) {
	if size := s.size(); s.terminal && size != *s.command.Terminal {
		*s.command.Terminal = size
		if s.cast != nil {
			s.cast.Resize(int(size.Columns), int(size.Rows))
		}
		_ = process.Resize(size) // it refuses only a zero size
	}
}

// startRecording sets s.cast.
func (s *session) startRecording(ctx context.Context, size api.TerminalSize) (*os.File, error) {
	// A mistyped id must neither leave a file behind nor empty one.
	if _, err := s.client.Workspace(ctx, s.id); err != nil {
		return nil, err
	}
	file, err := s.create()
	if err != nil {
		return nil, err
	}
	if s.cast, err = asciicast.NewWriter(file, int(size.Columns), int(size.Rows), s.command.Env["TERM"]); err != nil {
		return nil, fmt.Errorf("record: %w", cmp.Or(err, file.Close()))
	}
	return file, nil
}

// ctrlD stands for the end of a file or pipe, which a terminal does not have. One key
// would not do: it ends a single read, and is lost when a shell changes the mode.
type ctrlD struct{}

func (ctrlD) Read(p []byte) (int, error) {
	time.Sleep(200 * time.Millisecond)
	return copy(p, "\x04"), nil
}
