package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

// terminalCommands are the commands of workspace that deal with lasting terminals.
func terminalCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newAttachCommand(a), newTerminalsCommand(a), newRecordingCommand(a)}
}

func newTerminalsCommand(a *app) *cobra.Command {
	var toClose []string
	cmd := &cobra.Command{
		Use:   "terminals [flags] ID",
		Short: "List a workspace's terminals, or close some",
		Long: `List a workspace's terminals, or close some.

One that has ended is listed for as long as it has a recording.`,
		Example: `  sandboxctl workspace terminals $id --close main`,
		Args:    cobra.ExactArgs(1),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) (err error) {
			if len(toClose) > 0 {
				for _, terminal := range toClose {
					err = errors.Join(err, c.CloseTerminal(ctx, args[0], terminal))
				}
				return err
			}
			terminals, err := c.Terminals(ctx, args[0])
			if err != nil {
				return err
			}
			return a.show(api.TerminalList{Terminals: terminals}, view.For(a.stdout).Terminals(terminals))
		}),
	}
	cmd.Flags().StringArrayVar(&toClose, "close", nil, "hang up on the `terminal` with this name or id, and list nothing (repeatable)")
	return cmd
}
