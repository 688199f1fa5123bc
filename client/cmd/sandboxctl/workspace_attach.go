package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// leavingTimeout bounds what is asked of the daemon after a signal has told us to go.
const leavingTimeout = 10 * time.Second

// attachOptions holds the flags of attach.
type attachOptions struct {
	readOnly  bool
	detachKey controlKey
	recordFile
}

func newAttachCommand(a *app) *cobra.Command {
	opts := attachOptions{detachKey: ']' & controlMask}
	cmd := &cobra.Command{
		Use:   "attach [flags] ID [TERMINAL]",
		Short: "Return to a terminal in a workspace, or join one",
		Long: `Return to a terminal in a workspace, or join one.

TERMINAL is a name or an id, and by default the newest that runs. Its recent
output is shown first. The detach key, with the status 0, and any signal leave
it running.

` + statusHelp,
		Example: `  sandboxctl workspace attach $id
  sandboxctl workspace attach $id main --read-only`,
		Args: cobra.RangeArgs(1, 2),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.BoolVar(&opts.readOnly, "read-only", false, "watch without typing or resizing; Ctrl-C leaves too")
	addDetachFlag(cmd, &opts.detachKey)
	opts.addFlags(cmd, "on leaving, save the daemon's whole recording in a new asciicast file")
	a.passStatus(cmd, func(ctx context.Context, args []string) (*api.CommandResult, error) {
		return a.attach(ctx, args[0], terminalArgument(args), opts)
	})
	return cmd
}

// terminalArgument is nil if the arguments name only a workspace.
func terminalArgument(args []string) *string {
	if len(args) < 2 {
		return nil
	}
	return &args[1]
}

func (a *app) attach(ctx context.Context, id string, ref *string, opts attachOptions) (_ *api.CommandResult, err error) {
	if a.json {
		return nil, errTerminalAsJSON
	}
	c, err := a.connectPersistent(ctx)
	if err != nil {
		return nil, err
	}
	terminal, err := findRunning(ctx, c, id, ref)
	if err != nil {
		return nil, err
	}
	if opts.record != "" {
		if terminal.Recording == nil {
			return nil, fmt.Errorf("the terminal %s is not recorded: open one with shell --record", terminal.ID)
		}
		file, failure := opts.create()
		if failure != nil {
			return nil, failure
		}
		defer func() {
			if failure := saveRecording(ctx, c, id, terminal.ID, file); failure != nil {
				err = fmt.Errorf("record: %w", failure)
			}
		}()
	}

	s := session{app: a, streams: client.Streams{Stdout: a.stdout}}
	// Without a terminal of our own we have no size to give it.
	s.terminal = !opts.readOnly && slices.ContainsFunc([]any{a.stdin, a.stdout, a.stderr}, term.IsTerminal)
	if s.streams.Stdin = withDetachKey(a.stdin, opts.detachKey); opts.readOnly {
		s.streams.Stdin = withDetachKey(a.stdin, opts.detachKey, 'c'&controlMask)
	}
	s.start = func(ctx context.Context, streams client.Streams) (*client.Process, error) {
		viewer, err := c.AttachTerminal(ctx, id, terminal.ID, opts.readOnly, client.ViewerStreams{Stdin: streams.Stdin, Stdout: streams.Stdout})
		if err != nil {
			return nil, err
		}
		s.command.Terminal = new(viewer.Terminal.Size)
		return viewer.Process, nil
	}
	result, err := s.runRaw(ctx)
	if s.command.Terminal != nil && (errors.Is(err, errDetached) || errors.Is(err, context.Canceled)) {
		return nil, a.leftRunning(id, terminal, err)
	}
	return result, err
}

// findRunning returns the running terminal with this id or name, or with none, the newest.
func findRunning(ctx context.Context, c *client.Client, id string, ref *string) (api.Terminal, error) {
	terminals, err := c.Terminals(ctx, id)
	if err != nil {
		return api.Terminal{}, err
	}
	for _, t := range slices.Backward(terminals) {
		if t.State == api.TerminalRunning && (ref == nil || *ref == t.ID || t.Name != "" && *ref == t.Name) {
			return t, nil
		}
	}
	if ref != nil {
		return api.Terminal{}, fmt.Errorf("no terminal %.70q runs in the workspace %.70q", *ref, id)
	}
	return api.Terminal{}, fmt.Errorf("no terminal runs in the workspace %.70q: open one with shell", id)
}

// leftRunning says how to return to a terminal that was left because of err, and returns the exit status.
func (a *app) leftRunning(id string, t api.Terminal, err error) exitStatus {
	term.ResetModes(a.stdout)
	a.notef("left the terminal running; return with: sandboxctl workspace attach %s %s", id, cmp.Or(t.Name, t.ID))
	if errors.Is(err, errDetached) {
		return exitOK
	}
	return exitNoResult
}

// saveRecording closes file. It works also after a signal has ended ctx.
func saveRecording(ctx context.Context, c *client.Client, id, terminal string, file *os.File) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leavingTimeout)
	defer cancel()
	return cmp.Or(copyRecording(ctx, c, id, terminal, func(r io.Reader) error {
		_, err := io.Copy(file, r)
		return err
	}), file.Close())
}
