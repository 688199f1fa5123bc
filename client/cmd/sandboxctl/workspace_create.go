package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

// maxForks bounds fork --count.
const maxForks = 1000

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
	f.BoolVar(&spec.Boot, "boot", false, "start the image's systemd as PID 1; implies --root")
	f.StringVar(&spec.Name, "name", "", "a `name` to use in place of its id")
	f.StringVar(&spec.Seccomp, "seccomp", "", "a system call `policy` in place of the one for workspaces")
	f.StringArrayVar(&env, "env", nil, "set the variable `NAME=VALUE` for every command (repeatable)")
	addWorkspaceFlags(cmd, &spec.Network, &spec.Limits, &spec.Tenant, &spec.Labels)
	return cmd
}

func newForkCommand(a *app) *cobra.Command {
	var fork api.WorkspaceFork
	var count int
	var names []string
	cmd := &cobra.Command{
		Use:   "fork [flags] ID",
		Short: "Create a workspace with another's files and print its id",
		Long: `Create a workspace with another's files and print its id.

No process is copied. What no flag sets is as in the original. The fork of a
stopped workspace shares its files, and is stopped too until its first command.`,
		Example: `  sandboxctl workspace fork exam --name alice --name bob
  sandboxctl workspace fork exam --count 30 --name seat    # seat-01 to seat-30`,
		Args: cobra.ExactArgs(1),
		Run: a.daemonAction(a.connectPersistent, func(ctx context.Context, c *client.Client, args []string) error {
			switch {
			case count > 0 && len(names) > 1:
				return inputErrorf("--count takes at most one --name, which it numbers")
			case count > 0:
				return a.forkMany(ctx, c, args[0], fork, numberNames(names, count))
			case len(names) > 1:
				return a.forkMany(ctx, c, args[0], fork, names)
			case len(names) == 1:
				fork.Name = names[0]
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
	cmd.Flags().StringArrayVar(&names, "name", nil, "the fork's `name`; repeat it to make several")
	cmd.Flags().BoolVar(&fork.Stopped, "stopped", false, "leave it stopped even if the original runs")
	addWorkspaceFlags(cmd, &fork.Network, &fork.Limits, &fork.Tenant, &fork.Labels)
	return cmd
}

// addWorkspaceFlags gives cmd the flags that create and fork share.
func addWorkspaceFlags(cmd *cobra.Command, network *api.Network, l *api.WorkspaceLimits, tenant *string, labels *api.LabelSet) {
	f := cmd.Flags()
	f.SortFlags = false
	f.Func("network", "none, loopback or the `name` of one of the operator's allowlists",
		setNonEmpty(network, "want none, loopback or the name of an allowlist"))
	f.Var(limitFlag(&l.Memory, "size", api.ParseSize), "memory", "memory of all processes, such as 512MiB")
	f.Var(limitFlag(&l.Disk, "size", api.ParseSize), "disk", "files added or changed")
	f.Var(limitFlag(&l.Inodes, "count", parseCount), "inodes", "files, folders and links added or changed")
	f.Var(limitFlag(&l.Processes, "count", parseCount), "processes", "processes and threads")
	f.Var(limitFlag(&l.Lifetime, "duration", api.ParseDuration), "lifetime", "delete it this long after its creation, such as 2h or 120d")
	f.Var(limitFlag(&l.Idle, "duration", api.ParseDuration), "idle", "delete it this long after its last command, copy, connection or fork")
	f.Var(limitFlag(&l.StopAfter, "duration", api.ParseDuration), "stop-after", "stop it this long after the same, and keep its files")
	f.Var(limitFlag(&l.CPUWeight, "weight", parseCount), "cpu-weight", "its share of busy cores; 100 is usual")
	f.Var(limitFlag(&l.CPUPercent, "percent", parseCount), "cpu-percent", "its limit on CPU time; 100 is one core")
	f.Func("label", "give it this `key=value` label; repeat it for more", addLabel(labels))
	f.StringVar(tenant, "tenant", "", "the `name` of the team or user whose quota it counts against")
}

func (a *app) printWorkspaceID(workspace *api.Workspace) error {
	return a.show(workspace, term.Escape(workspace.ID)+"\n")
}

// numberNames returns count names, which are empty unless there is a stem.
func numberNames(stem []string, count int) []string {
	names := make([]string, count)
	for i := 0; i < count && len(stem) > 0; i++ {
		names[i] = fmt.Sprintf("%s-%0*d", stem[0], len(strconv.Itoa(count)), i+1)
	}
	return names
}

// forkMany names the forks that it has made even if it fails, since they remain.
func (a *app) forkMany(ctx context.Context, c *client.Client, id string, fork api.WorkspaceFork, names []string) (err error) {
	for _, name := range names {
		if err := api.CheckWorkspaceName(name); err != nil && name != "" {
			return inputErrorf("--name: %w", err)
		}
	}
	count := len(names)
	made := []api.Workspace{}
	for err == nil && len(made) < count {
		var workspace *api.Workspace
		fork.Name = names[len(made)]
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
