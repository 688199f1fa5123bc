package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

func newSubmissionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submissions",
		Short: "List, show, export, cancel and erase submissions",
		// Without these, cobra answers a mistyped subcommand with help and status 0.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("name one of list, show, source, export, cancel and erase")
		},
	}
	cmd.AddCommand(newSubmissionsListCommand(a), &cobra.Command{
		Use:   "show ID",
		Short: "Show a submission's record and report",
		Args:  cobra.ExactArgs(1),
		Run:   a.daemonAction(a.connect, a.showRecord),
	}, newSubmissionsSourceCommand(a), newSubmissionsExportCommand(a), &cobra.Command{
		Use:   "cancel ID",
		Short: "Stop a submission that is queued or running",
		Args:  cobra.ExactArgs(1),
		Run:   a.daemonAction(a.connect, a.cancelSubmission),
	}, newSubmissionsEraseCommand(a))
	return cmd
}

func (a *app) showRecord(ctx context.Context, c *client.Client, args []string) error {
	record, err := c.Record(ctx, args[0])
	if err != nil {
		return err
	}
	return a.show(record, view.For(a.stdout).Record(record))
}

func (a *app) cancelSubmission(ctx context.Context, c *client.Client, args []string) error {
	report, err := c.Cancel(ctx, args[0])
	if err != nil {
		return err
	}
	if report.Verdict == api.VerdictCancelled {
		return a.show(report, args[0]+" is cancelled\n")
	}
	text := fmt.Sprintf("%s was done already: %s\n", args[0], term.Escape(string(report.Verdict)))
	return cmp.Or(a.show(report, text), error(exitNotOK))
}

func newSubmissionsEraseCommand(a *app) *cobra.Command {
	var tenant string
	var sure bool
	cmd := &cobra.Command{
		Use:   "erase --tenant NAME --yes",
		Short: "Remove all of a tenant's submissions, for good",
		Long: `Remove all of a tenant's submissions, for good.

Unfinished ones are cancelled. Their records go, and so do the files and builds
that nobody else needs. So do the tenant's workspaces: yours, or
as root everyone's.

With --nats, they go from NATS and from every worker's daemon. A host that is
down erases them when it is back, before it takes a job.`,
		Args: cobra.NoArgs,
		Run:  a.action(func(ctx context.Context, _ []string) error { return a.eraseTenant(ctx, tenant, sure) }),
	}
	cmd.Flags().StringVar(&tenant, "tenant", "", "the tenant's `name`")
	cmd.Flags().BoolVar(&sure, "yes", false, "confirm; there is no way back")
	a.addFleetFlags(cmd)
	return cmd
}

func (a *app) eraseTenant(ctx context.Context, tenant string, sure bool) error {
	if tenant == "" {
		return inputErrorf("name the tenant to erase with --tenant")
	}
	if !sure {
		return inputErrorf("this removes every submission of %q for good: add --yes to go ahead", tenant)
	}
	var c interface {
		EraseTenant(context.Context, string) (*api.Erased, error)
	}
	var err error
	if a.usesFleet() {
		c, err = a.connectFleet(ctx)
	} else {
		c, err = a.connect(ctx)
	}
	if err != nil {
		return err
	}
	erased, err := c.EraseTenant(ctx, tenant)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("erased %s, %s and %s\n",
		view.Count(erased.Submissions, "submission"), view.Count(erased.Files, "file"), view.Count(erased.Builds, "build"))
	if erased.Workspaces > 0 {
		text += fmt.Sprintf("erased %s\n", view.Count(erased.Workspaces, "workspace"))
	}
	return a.show(erased, text)
}
