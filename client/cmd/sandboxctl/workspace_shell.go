package main

import (
	"context"
	"errors"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func newShellCommand(a *app) *cobra.Command {
	opts := execOptions{terminal: true, lasts: true}
	cmd := &cobra.Command{
		Use:   "shell [flags] ID",
		Short: "Open a terminal in a workspace",
		Long: `Open a terminal in a workspace, with the best shell that it has.

Every key goes to the workspace, Ctrl-C and Ctrl-Z too. Leave with exit or Ctrl-D.
After a dropped connection, SIGHUP or SIGKILL the terminal goes on, and attach
returns to it. SIGTERM and SIGINT end it. With --record, the daemon records it too.

` + statusHelp,
		Example: `  sandboxctl workspace shell $id --record interview.cast
  sandboxctl workspace shell $id --name main`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().Func("name", "call the terminal `name`, or attach to the running one that is called so", func(name string) error {
		opts.name = name
		return api.CheckTerminalName(name)
	})
	addDetachFlag(cmd, &opts.detachKey)
	a.addExecAction(cmd, &opts)
	return cmd
}

// onLastingTerminal is onTerminal with one that outlasts a dropped connection.
func (s *session) onLastingTerminal(ctx context.Context) (*api.CommandResult, error) {
	var opened *api.Terminal
	s.start = func(ctx context.Context, streams client.Streams) (*client.Process, error) {
		viewer, err := s.startTerminal(ctx, client.ViewerStreams{Stdin: streams.Stdin, Stdout: streams.Stdout})
		if err != nil {
			return nil, err
		}
		opened, *s.command.Terminal = &viewer.Terminal, viewer.Terminal.Size
		return viewer.Process, nil
	}
	result, err := s.onTerminal(ctx)
	switch {
	case err == nil, opened == nil, errors.Is(err, client.ErrConnectionLost):
		return result, err
	case errors.Is(err, client.ErrUnavailable):
		s.app.notef("%v", err)
		return nil, s.app.leftRunning(s.id, *opened, err)
	case errors.Is(err, errDetached), s.app.lostOurTerminal(ctx, err):
		return nil, s.app.leftRunning(s.id, *opened, err)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leavingTimeout)
	defer cancel()
	if failure := s.client.CloseTerminal(ctx, s.id, opened.ID); failure != nil && !errors.Is(failure, client.ErrNotFound) {
		s.app.notef("%v", failure)
	}
	return nil, err
}

func (s *session) startTerminal(ctx context.Context, streams client.ViewerStreams) (*client.Viewer, error) {
	spec := api.TerminalSpec{
		Name: s.name, Reuse: s.name != "", Record: s.record != "",
		Env: s.command.Env, Dir: s.command.Dir, Timeout: s.command.Timeout, Size: *s.command.Terminal,
	}
	viewer, err := s.client.StartTerminal(ctx, s.id, spec, streams)
	// Our own recording does not need the daemon's.
	if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Field == "record" {
		s.app.notef("only %s is recorded, and only while we are attached: %s", s.record, refusal.Message)
		spec.Record = false
		return s.client.StartTerminal(ctx, s.id, spec, streams)
	}
	return viewer, err
}

// lostOurTerminal reports whether err comes of a connection that dropped between the user and us.
func (a *app) lostOurTerminal(ctx context.Context, err error) bool {
	return errors.Is(err, syscall.EIO) || ctx.Err() != nil && a.caughtSignal() == syscall.SIGHUP
}
