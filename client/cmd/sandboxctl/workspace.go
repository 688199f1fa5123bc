package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

// maxForks bounds fork --count.
const maxForks = 1000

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
			return errors.New("name one of create, exec, shell, cp, list, show, fork and delete")
		},
	}
	cmd.AddCommand(newCreateCommand(a), newExecCommand(a), newShellCommand(a), newCopyCommand(a), newForkCommand(a), &cobra.Command{
		Use:   "list",
		Short: "List your workspaces, or as root everyone's",
		Args:  cobra.NoArgs,
		Run:   a.daemonAction(a.connectPersistent, a.listWorkspaces),
	}, &cobra.Command{
		Use:   "show ID",
		Short: "Show a workspace's limits, usage and traffic",
		Args:  cobra.ExactArgs(1),
		Run:   a.daemonAction(a.connectPersistent, a.showWorkspace),
	}, &cobra.Command{
		Use:   "delete ID...",
		Short: "End the processes of workspaces and drop their files",
		Args:  cobra.MinimumNArgs(1),
		Run:   a.daemonAction(a.connectPersistent, a.deleteWorkspaces),
	})
	cmd.AddCommand(terminalCommands(a)...)
	return cmd
}

func newCreateCommand(a *app) *cobra.Command {
	var spec api.WorkspaceSpec
	var env []string
	cmd := &cobra.Command{
		Use:   "create [flags]",
		Short: "Create a workspace and print its id",
		Args:  cobra.NoArgs,
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, _ []string) (err error) {
			if spec.Env, err = parseEnv(env); err != nil {
				return err
			}
			workspace, err := c.CreateWorkspace(ctx, spec)
			if err != nil {
				return err
			}
			return a.printWorkspaceID(workspace)
		}),
	}
	f := cmd.Flags()
	addImageFlag(cmd, &spec.Image)
	f.BoolVar(&spec.Root, "root", false, "run commands as root of the workspace, which is not root on the host")
	f.StringVar(&spec.Seccomp, "seccomp", "", "a system call `policy` in place of the one for workspaces")
	f.StringArrayVar(&env, "env", nil, "set the variable `NAME=VALUE` for every command (repeatable)")
	addWorkspaceFlags(cmd, &spec.Network, &spec.Limits, &spec.Tenant)
	return cmd
}

func newForkCommand(a *app) *cobra.Command {
	var fork api.WorkspaceFork
	var count int
	cmd := &cobra.Command{
		Use:   "fork [flags] ID",
		Short: "Create a workspace with another's files and print its id",
		Long: `Create a workspace with another's files and print its id.

No process is copied. What no flag sets is as in the original.`,
		Args: cobra.ExactArgs(1),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) error {
			if count > 0 {
				return a.forkMany(ctx, c, args[0], fork, count)
			}
			workspace, err := c.ForkWorkspace(ctx, args[0], fork)
			if err != nil {
				return err
			}
			return a.printWorkspaceID(workspace)
		}),
	}
	cmd.Flags().Func("count", "make `N` forks, and print one id a line", func(text string) (err error) {
		if count, err = parseCount(text); err == nil && (count < 1 || count > maxForks) {
			return fmt.Errorf("want from 1 to %d", maxForks)
		}
		return err
	})
	addWorkspaceFlags(cmd, &fork.Network, &fork.Limits, &fork.Tenant)
	return cmd
}

// addWorkspaceFlags gives cmd the flags that create and fork share.
func addWorkspaceFlags(cmd *cobra.Command, network *api.Network, l *api.WorkspaceLimits, tenant *string) {
	f := cmd.Flags()
	f.SortFlags = false
	f.Func("network", "none, loopback or the `name` of one of the operator's allowlists",
		setNonEmpty(network, "want none, loopback or the name of an allowlist"))
	f.Var(limitFlag(&l.Memory, "size", api.ParseSize), "memory", "memory of all processes and the files they write, such as 512MiB")
	f.Var(limitFlag(&l.Disk, "size", api.ParseSize), "disk", "files added or changed")
	f.Var(limitFlag(&l.Inodes, "count", parseCount), "inodes", "files, folders and links added or changed")
	f.Var(limitFlag(&l.Processes, "count", parseCount), "processes", "processes and threads")
	f.Var(limitFlag(&l.Lifetime, "duration", api.ParseDuration), "lifetime", "delete it this long after its creation, such as 2h")
	f.Var(limitFlag(&l.Idle, "duration", api.ParseDuration), "idle", "delete it this long after its last command, copy or fork")
	f.StringVar(tenant, "tenant", "", "the `name` of the team or user whose quota it counts against")
}

func (a *app) printWorkspaceID(workspace *api.Workspace) error {
	return a.show(workspace, term.Escape(workspace.ID)+"\n")
}

// forkMany names the forks that it has made even if it fails, since they remain.
func (a *app) forkMany(ctx context.Context, c *client.Client, id string, fork api.WorkspaceFork, count int) (err error) {
	made := []api.Workspace{}
	for err == nil && len(made) < count {
		var workspace *api.Workspace
		if workspace, err = c.ForkWorkspace(ctx, id, fork); err != nil {
			err = fmt.Errorf("made %d of %s: %w", len(made), view.Count(count, "fork"), err)
		} else if made = append(made, *workspace); !a.json {
			err = a.printWorkspaceID(workspace)
		}
	}
	if a.json {
		return errors.Join(err, a.printJSON(api.WorkspaceList{Workspaces: made}))
	}
	return err
}

func (a *app) listWorkspaces(ctx context.Context, c *client.Client, _ []string) error {
	workspaces, err := c.Workspaces(ctx)
	if err != nil {
		return err
	}
	return a.show(api.WorkspaceList{Workspaces: workspaces}, view.For(a.stdout).Workspaces(workspaces))
}

func (a *app) showWorkspace(ctx context.Context, c *client.Client, args []string) error {
	workspace, err := c.Workspace(ctx, args[0])
	if err != nil {
		return err
	}
	return a.show(workspace, view.For(a.stdout).Workspace(*workspace))
}

// deleteWorkspaces goes on past a refusal, since one of many may have expired already.
func (a *app) deleteWorkspaces(ctx context.Context, c *client.Client, ids []string) error {
	var refusals []error
	for _, id := range ids {
		err := c.DeleteWorkspace(ctx, id)
		if err != nil && !errors.As(err, new(*api.Error)) {
			return errors.Join(append(refusals, err)...)
		}
		refusals = append(refusals, err)
	}
	return errors.Join(refusals...)
}
