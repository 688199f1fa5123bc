package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

func newWorkspaceCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workspace",
		Short: "Work in boxes that last, with their files and processes",
		Example: `  id=$(sandboxctl workspace create)
  sandboxctl workspace cp lab $id:
  sandboxctl workspace exec $id -- make -C lab
  sandboxctl workspace shell $id
  sandboxctl workspace delete $id`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name one of create, exec, shell, attach, terminals, recording, cp, forward, list, show, fork, commit, stop, start and delete")
		},
	}
	cmd.AddCommand(newCreateCommand(a), newExecCommand(a), newShellCommand(a), newCopyCommand(a), newForkCommand(a),
		newForwardCommand(a), newCommitCommand(a), newWorkspaceListCommand(a))
	cmd.AddCommand(&cobra.Command{
		Use:   "stop ID...",
		Short: "End the processes of workspaces and keep their files",
		Args:  cobra.MinimumNArgs(1),
		Run:   a.daemonAction(a.connectPersistent, eachState((*client.Client).StopWorkspace)),
	}, &cobra.Command{
		Use:   "start ID...",
		Short: "Start stopped workspaces, as their next command would",
		Args:  cobra.MinimumNArgs(1),
		Run:   a.daemonAction(a.connectPersistent, eachState((*client.Client).StartWorkspace)),
	}, &cobra.Command{
		Use:   "show ID",
		Short: "Show a workspace's limits, usage and traffic",
		Args:  cobra.ExactArgs(1),
		Run:   a.daemonAction(a.connectPersistent, a.showWorkspace),
	}, &cobra.Command{
		Use:   "delete ID...",
		Short: "End the processes of workspaces and drop their files",
		Args:  cobra.MinimumNArgs(1),
		Run:   a.daemonAction(a.connectPersistent, eachWorkspace((*client.Client).DeleteWorkspace)),
	})
	cmd.AddCommand(terminalCommands(a)...)
	return cmd
}

func newWorkspaceListCommand(a *app) *cobra.Command {
	var labels api.LabelSet
	var quiet bool
	cmd := &cobra.Command{
		Use:     "list [flags]",
		Short:   "List your workspaces, or as root everyone's",
		Example: `  sandboxctl workspace stop $(sandboxctl workspace list -q --label course=os)`,
		Args:    cobra.NoArgs,
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, _ []string) error {
			workspaces, err := c.Workspaces(ctx)
			if err != nil {
				return err
			}
			workspaces = slices.DeleteFunc(workspaces, func(w api.Workspace) bool {
				return slices.ContainsFunc(labels.Strings(), func(label string) bool { return !slices.Contains(w.Labels.Strings(), label) })
			})
			text := view.For(a.stdout).Workspaces(workspaces)
			if quiet {
				text = ""
				for _, w := range workspaces {
					text += term.Escape(w.ID) + "\n"
				}
			}
			return a.show(api.WorkspaceList{Workspaces: workspaces}, text)
		}),
	}
	cmd.Flags().Func("label", "only those with this `key=value` label; repeat it to ask for several", addLabel(&labels))
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only the ids")
	return cmd
}

func newCommitCommand(a *app) *cobra.Command {
	var tags []string
	cmd := &cobra.Command{
		Use:   "commit [flags] ID",
		Short: "Make an image of a workspace's files and print its digest",
		Long: `Make an image of a workspace's files and print its digest.

Stop the workspace first, or a file may be caught half-written. It takes the
right to import images, and every caller can use or export the result.`,
		Args: cobra.ExactArgs(1),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) error {
			image, err := c.CommitWorkspace(ctx, args[0], tags...)
			if err != nil {
				return err
			}
			return a.printDigest(*image)
		}),
	}
	cmd.Flags().StringArrayVar(&tags, "tag", nil, "point this `tag` at the image (repeatable)")
	return cmd
}

func (a *app) showWorkspace(ctx context.Context, c *client.Client, args []string) error {
	workspace, err := c.Workspace(ctx, args[0])
	if err != nil {
		return err
	}
	return a.show(workspace, view.For(a.stdout).Workspace(*workspace))
}

// eachWorkspace goes on past a refusal, since one of many may have expired already.
func eachWorkspace(do func(*client.Client, context.Context, string) error) func(context.Context, *client.Client, []string) error {
	return func(ctx context.Context, c *client.Client, ids []string) error {
		var refusals []error
		for _, id := range ids {
			err := do(c, ctx, id)
			if err != nil && !errors.As(err, new(*api.Error)) {
				return errors.Join(append(refusals, err)...)
			}
			refusals = append(refusals, err)
		}
		return errors.Join(refusals...)
	}
}

func eachState(change func(*client.Client, context.Context, string) (*api.Workspace, error)) func(context.Context, *client.Client, []string) error {
	return eachWorkspace(func(c *client.Client, ctx context.Context, id string) error {
		_, err := change(c, ctx, id)
		return err
	})
}
