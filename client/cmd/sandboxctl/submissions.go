package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

func newSubmissionsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submissions",
		Short: "List, show, cancel and erase submissions",
		// Without these, cobra answers a mistyped subcommand with help and status 0.
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return errors.New("name one of list, show, cancel and erase") },
	}
	cmd.AddCommand(newSubmissionsListCommand(a), &cobra.Command{
		Use:   "show ID",
		Short: "Show a submission's record and report",
		Args:  cobra.ExactArgs(1),
		Run:   a.action(func(ctx context.Context, args []string) error { return a.showRecord(ctx, args[0]) }),
	}, &cobra.Command{
		Use:   "cancel ID",
		Short: "Stop a submission that is queued or running",
		Args:  cobra.ExactArgs(1),
		Run:   a.action(func(ctx context.Context, args []string) error { return a.cancelSubmission(ctx, args[0]) }),
	}, newSubmissionsEraseCommand(a))
	return cmd
}

func (a *app) showRecord(ctx context.Context, id string) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	record, err := c.Record(ctx, id)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(record)
	}
	return a.print(view.For(a.stdout).Record(record))
}

func (a *app) cancelSubmission(ctx context.Context, id string) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	report, err := c.Cancel(ctx, id)
	switch {
	case err != nil:
		return err
	case a.json:
		err = a.printJSON(report)
	case report.Verdict == api.VerdictCancelled:
		err = a.print(id + " is cancelled\n")
	default:
		err = a.print(fmt.Sprintf("%s was done already: %s\n", id, term.Escape(string(report.Verdict))))
	}
	if err == nil && report.Verdict != api.VerdictCancelled {
		return exitNotOK
	}
	return err
}

func newSubmissionsEraseCommand(a *app) *cobra.Command {
	var tenant string
	var sure bool
	cmd := &cobra.Command{
		Use:   "erase --tenant NAME --yes",
		Short: "Remove all of a tenant's submissions, for good",
		Long: `Remove all of a tenant's submissions, for good.

Unfinished ones are cancelled. Their records go, and so do the files and builds
that nobody else needs.`,
		Args: cobra.NoArgs,
		Run:  a.action(func(ctx context.Context, _ []string) error { return a.eraseTenant(ctx, tenant, sure) }),
	}
	cmd.Flags().StringVar(&tenant, "tenant", "", "the tenant's `name`")
	cmd.Flags().BoolVar(&sure, "yes", false, "confirm; there is no way back")
	return cmd
}

func (a *app) eraseTenant(ctx context.Context, tenant string, sure bool) error {
	if tenant == "" {
		return inputErrorf("name the tenant to erase with --tenant")
	}
	if !sure {
		return inputErrorf("this removes every submission of %q for good: add --yes to go ahead", tenant)
	}
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	erased, err := c.EraseTenant(ctx, tenant)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(erased)
	}
	return a.print(fmt.Sprintf("erased %s, %s and %s\n",
		view.Count(erased.Submissions, "submission"), view.Count(erased.Files, "file"), view.Count(erased.Builds, "build")))
}
