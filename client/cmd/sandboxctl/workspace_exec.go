package main

import (
	"context"
	"errors"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// The statuses of exec, shell and attach, which are otherwise the command's. They follow env and the shells.
const (
	exitNoResult   exitStatus = 125
	exitExecFailed exitStatus = 127
	exitSignalBase exitStatus = 128
)

// passesStatus is the annotation of a command whose own failures are all exitNoResult.
const passesStatus = "passes-status"

const statusHelp = `The exit status is the command's: 128 plus the number of a signal that ended it,
or 127 if it could not be started. 125, with a line from sandboxctl on standard
error, says that there is none: wrong usage, no such workspace, no daemon.`

var errTerminalAsJSON = errors.New("a terminal's output cannot be --json")

// execOptions holds the flags of exec and shell.
type execOptions struct {
	command           api.Command
	env               []string
	terminal, noStdin bool
	recordFile
	// forwards hands our signals to the command. Otherwise they hang up on it.
	forwards bool
	// lasts asks for a lasting terminal, to which the rest applies.
	lasts     bool
	name      string
	detachKey controlKey
}

func newExecCommand(a *app) *cobra.Command {
	opts := execOptions{forwards: true}
	cmd := &cobra.Command{
		Use:   "exec [flags] ID -- PROGRAM [ARG...]",
		Short: "Run a command in a workspace",
		Long: `Run a command in a workspace.

Input and output are streamed, and signals such as Ctrl-C are passed on. What
the command leaves running in the background goes on running.

` + statusHelp,
		Example: `  sandboxctl workspace exec $id -- sort < names.txt
  sandboxctl workspace exec -t $id -- python3`,
		Args: func(cmd *cobra.Command, args []string) error {
			// Flags may also stand between the id and the program.
			if len(args) > 0 {
				if err := cmd.Flags().Parse(args[1:]); err != nil {
					return err
				} else if cmd.Flags().Changed("help") {
					return pflag.ErrHelp
				}
				opts.command.Argv = cmd.Flags().Args()
			}
			if len(opts.command.Argv) == 0 {
				return errors.New("name the workspace and the program, as in: sandboxctl workspace exec ID -- ls")
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.SetInterspersed(false) // what follows the program is the program's
	f.BoolVarP(&opts.terminal, "tty", "t", false, "give the command a terminal")
	f.BoolVarP(&opts.noStdin, "no-stdin", "n", false, "leave standard input unread, as in a loop or in the background")
	a.addExecAction(cmd, &opts)
	return cmd
}

// addExecAction gives cmd what exec and shell share.
func (a *app) addExecAction(cmd *cobra.Command, opts *execOptions) {
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.command.Dir, "dir", "", "the working `folder` (default "+api.WorkspaceDir+")")
	f.StringArrayVar(&opts.env, "env", nil, "set the variable `NAME=VALUE` (repeatable)")
	f.Var(limitFlag(&opts.command.Timeout, "duration", api.ParseDuration), "timeout", "kill the command after this much real time")
	opts.addFlags(cmd, "record the terminal in a new asciicast file")
	a.passStatus(cmd, func(ctx context.Context, args []string) (*api.CommandResult, error) {
		return a.exec(ctx, args[0], *opts)
	})
}

// passStatus makes cmd call run, and exit as the program in the workspace did.
func (a *app) passStatus(cmd *cobra.Command, run func(ctx context.Context, args []string) (*api.CommandResult, error)) {
	cmd.Annotations = map[string]string{passesStatus: ""}
	cmd.Run = a.action(func(ctx context.Context, args []string) error {
		result, err := run(ctx, args)
		switch {
		case err == nil:
			return a.commandStatus(result)
		case errors.As(err, new(exitStatus)):
			return err
		case errors.Is(err, syscall.EPIPE): // as if SIGPIPE had ended the command
			return exitSignalBase + exitStatus(syscall.SIGPIPE)
		case errors.Is(err, context.Canceled):
			a.notef("hung up on the command")
		default:
			a.notef("%v", err)
		}
		return exitNoResult
	})
}

func (a *app) exec(ctx context.Context, id string, opts execOptions) (result *api.CommandResult, err error) {
	if opts.command.Env, err = parseEnv(opts.env); err != nil {
		return nil, err
	}
	switch {
	case opts.terminal && a.json:
		return nil, errTerminalAsJSON
	case opts.record != "" && !opts.terminal:
		return nil, errors.New("--record needs a terminal: add -t")
	}
	c, err := a.connectPersistent(ctx)
	if err != nil {
		return nil, err
	}
	s := session{app: a, client: c, id: id, execOptions: opts}
	s.start = func(ctx context.Context, streams client.Streams) (*client.Process, error) {
		return c.StartCommand(ctx, id, s.command, streams)
	}
	if !opts.noStdin {
		s.streams.Stdin = a.stdin
	}
	switch {
	case opts.lasts:
		return s.onLastingTerminal(ctx)
	case opts.terminal:
		return s.onTerminal(ctx)
	case a.json:
		return s.captured(ctx)
	}
	stdout, stderr := term.NewWriter(a.stdout), term.NewWriter(a.stderr)
	s.streams.Stdout, s.streams.Stderr = stdout, stderr
	if result, err = s.runAttached(ctx); err != nil {
		return nil, err
	}
	return result, errors.Join(stdout.Flush(), stderr.Flush())
}

// commandStatus returns the exit status, and reports an ending that the command could not report itself.
func (a *app) commandStatus(result *api.CommandResult) exitStatus {
	if result.Status != api.StatusOK && result.Status != api.StatusRuntimeError {
		a.notef("%s", term.Escape(string(result.Status)+": "+result.Message))
	} else if result.ExecFailed {
		a.notef("%s", term.Escape(result.Message))
	}
	switch {
	case result.ExecFailed:
		return exitExecFailed
	case result.Signal > 0:
		return exitSignalBase + exitStatus(result.Signal)
	case result.ExitCode < 0:
		return exitNoResult
	}
	return exitStatus(result.ExitCode)
}
