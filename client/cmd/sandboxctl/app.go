package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/private"
)

// app is what all commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	defaultSocket  string
	// releaseSignals is for a command that handles signals itself.
	releaseSignals func()
	// caughtSignal waits for the signal that ends the context.
	caughtSignal func() syscall.Signal
	// outlivesSignal is set by a command for which a signal is the ordinary way to end.
	outlivesSignal bool
	// refusesWhenFull is set by a command whose own callers must hear at once of a full queue.
	refusesWhenFull bool

	// The global flags.
	socket string
	json   bool
	// nats is filled in by the commands that can use a fleet.
	nats natsFlags

	client *client.Client
	fleet  *fleet.Client
	daemon *private.Daemon
	// status is set by action, and stays nil if cobra runs none.
	status *exitStatus
}

// execute runs one command line.
func (a *app) execute(ctx context.Context, args []string) exitStatus {
	root := newRootCommand(a)
	root.SetArgs(args)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	if cmd, err := root.ExecuteContextC(ctx); err != nil {
		a.notef("%v\nSee '%s --help'.", strings.TrimSpace(err.Error()), cmd.CommandPath())
		if _, ok := cmd.Annotations[passesStatus]; ok {
			return exitNoResult
		}
		return exitUsage
	}
	if a.status == nil {
		return exitOK
	}
	return *a.status
}

// action makes a command's Run of do. It reports do's error, turns that into
// the exit status, and ends the connection. What cobra itself refuses is
// therefore always wrong usage.
func (a *app) action(do func(ctx context.Context, args []string) error) func(*cobra.Command, []string) {
	return func(cmd *cobra.Command, args []string) {
		err := do(cmd.Context(), args)
		status := exitStatusOf(err)
		var reported exitStatus
		switch {
		case errors.Is(err, context.Canceled):
			a.notef("cancelled")
		case err != nil && !errors.As(err, &reported):
			a.notef("%v", err)
		}
		if err := a.disconnect(); err != nil {
			a.notef("%v", err)
			status = exitFault
		}
		a.status = &status
	}
}

// daemonAction is action for a command that works on the daemon that connect returns.
func (a *app) daemonAction(connect func(context.Context) (*client.Client, error), do daemonCommand) func(*cobra.Command, []string) {
	return a.action(func(ctx context.Context, args []string) error {
		c, err := connect(ctx)
		if err != nil {
			return err
		}
		return do(ctx, c, args)
	})
}

type daemonCommand func(ctx context.Context, c *client.Client, args []string) error

// connect returns the client. If root names no socket and the default one does
// not exist, it starts a daemon for the life of the command.
func (a *app) connect(ctx context.Context) (*client.Client, error) {
	if a.client != nil {
		return a.client, nil
	}
	socket := cmp.Or(a.socket, os.Getenv(client.SocketEnv))
	if socket == "" {
		socket = a.defaultSocket
		if _, err := os.Lstat(socket); errors.Is(err, fs.ErrNotExist) {
			if os.Geteuid() != 0 {
				return nil, fmt.Errorf("no daemon at %s: start sandboxd, name its socket with --socket, "+
					"or repeat this command with sudo to get a private daemon", socket)
			}
			a.notef("no daemon at %s; starting a private one for this command", socket)
			if a.daemon, err = private.Start(ctx, private.Options{ToolchainCache: toolchainCache()}); err != nil {
				return nil, err
			}
			socket = a.daemon.Socket()
		}
	}
	options := []client.Option{a.retryOption()}
	if a.refusesWhenFull {
		options = append(options, client.WithBackoff(0))
	}
	a.client = client.New(socket, options...)
	return a.client, nil
}

// toolchainCache returns the folder that private daemons share, or nothing if the
// host has no room for it. It is not below $HOME, which sudo can leave as the user's.
func toolchainCache() string {
	const dir = "/var/cache/sandboxctl"
	if os.MkdirAll(dir, 0o700) != nil || syscall.Access(dir, 2) != nil { // 2 is W_OK
		return ""
	}
	return dir
}

func (a *app) disconnect() error {
	if a.client != nil {
		a.client.Close()
	}
	if a.fleet != nil {
		a.fleet.Close()
	}
	if a.daemon != nil {
		return a.daemon.Stop()
	}
	return nil
}

// notef tells the user something on standard error. The text is escaped.
func (a *app) notef(format string, args ...any) {
	_, _ = fmt.Fprintln(a.stderr, "sandboxctl:", term.EscapeLines(fmt.Sprintf(format, args...)))
}

// print writes to standard output. The caller has escaped what is untrusted.
func (a *app) print(text string) error {
	_, err := io.WriteString(a.stdout, text)
	return outputError(err)
}

// show prints object with --json, and otherwise text.
func (a *app) show(object any, text string) error {
	if a.json {
		return a.printJSON(object)
	}
	return a.print(text)
}

// printJSON writes one of the API's objects to standard output.
func (a *app) printJSON(v any) error {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	return a.print(term.EscapeLines(buf.String()))
}

// outputError ignores a closed pipe, as when the output goes to head.
func outputError(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}
