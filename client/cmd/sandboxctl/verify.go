package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
	"github.com/sandboxd/sandboxd/client/problem"
)

// verification is what verify --json prints.
type verification struct {
	Problem     string       `json:"problem"`
	TimeLimit   api.Duration `json:"time_limit_ms"`
	Derived     bool         `json:"time_limit_derived"`
	Verified    bool         `json:"verified"`
	Submissions []view.Row   `json:"submissions"`
}

func newVerifyCommand(a *app) *cobra.Command {
	// Whoever verifies a package is its setter, and needs to see why a test failed.
	opts := problemOptions{showSecret: true}
	cmd := &cobra.Command{
		Use:   "verify [flags] PROBLEM",
		Short: "Check that a package's own submissions get the verdicts it expects",
		Long: `Check that a package's own submissions get the verdicts it expects.

A submission whose language is not installed is skipped. The package is verified
if at least one submission was judged, and all that were are as expected.`,
		Example: "  sandboxctl verify examples/problems/balance",
		Args:    wantArgs(1, 1, "name one problem package, as in: sandboxctl verify PROBLEM"),
		Run: a.action(func(ctx context.Context, args []string) error {
			pkg, err := a.openPackage(args[0], opts)
			if err != nil {
				return err
			}
			defer func() { _ = pkg.Close() }()
			if len(pkg.Submissions) == 0 {
				return inputErrorf("%s has no submissions to verify: put them in submissions/accepted and its like", args[0])
			}
			c, err := a.connectBackend(ctx, opts.image)
			if err != nil {
				return err
			}
			return a.verify(ctx, c, opts, pkg)
		}),
	}
	cmd.Flags().SortFlags = false
	opts.addFlags(cmd)
	a.addFleetFlags(cmd)
	return cmd
}

func (a *app) verify(ctx context.Context, b backend, opts problemOptions, pkg *problem.Package) error {
	p, err := a.loadProblem(ctx, b, pkg, opts)
	if err != nil {
		return err
	}
	result := verification{Problem: pkg.Name, TimeLimit: p.Limits.CPU, Derived: pkg.TimeLimit == 0 && opts.cpu == 0}
	var names []string
	for _, s := range pkg.Submissions {
		names = append(names, s.Name)
	}
	v := view.For(a.stdout)
	grid, show := v.Grid(names, len(p.Tests)), a.print
	if a.json {
		show = func(string) error { return nil }
	}
	if err := show(result.title(v, len(p.Tests)) + grid.Header()); err != nil {
		return err
	}
	status := exitOK
	for _, s := range pkg.Submissions {
		row, err := a.verifyOne(ctx, b, opts, pkg, p, s)
		if err != nil {
			return fmt.Errorf("%s: %w", term.Escape(s.Name), err)
		}
		if row.Report != nil {
			status = max(status, faultOf(row.Report))
		}
		result.Submissions = append(result.Submissions, row)
		if err := show(grid.Row(row)); err != nil {
			return err
		}
	}
	if result.Verified = view.TallyOf(result.Submissions).Verified(); !result.Verified {
		status = max(status, exitNotOK)
	}
	err = a.show(result, grid.Footer(result.Submissions))
	if err != nil || status == exitOK {
		return err
	}
	return status
}

func (r verification) title(v view.View, tests int) string {
	origin := ""
	if r.Derived {
		origin = " (derived)"
	}
	return fmt.Sprintf("%s: %s, time limit %v%s\n\n", v.Bold(term.Escape(r.Problem)), view.Count(tests, "test"), r.TimeLimit, origin)
}

// verifyOne fails only where the other submissions would too.
func (a *app) verifyOne(ctx context.Context, b backend, opts problemOptions, pkg *problem.Package, p api.Problem, s problem.Submission) (view.Row, error) {
	row := view.Row{Name: s.Name, Outcome: view.Unexpected}
	submission, err := opts.submission(ctx, b, pkg, p, s.Solution)
	if err == nil {
		row.Report, err = a.follow(ctx, b, s.Name+"  ", submission)
	}
	switch {
	case errors.Is(err, problem.ErrLanguageUnavailable):
		row.Outcome, row.Why = view.Skipped, err.Error()
	case exitStatusOf(err) == exitUsage && !aboutProblem(err):
		row.Why = err.Error()
	case err != nil:
		return row, err
	default:
		var ok bool
		if ok, row.Why = s.Expect.Check(row.Report); ok && faultOf(row.Report) == exitOK {
			row.Outcome = view.AsExpected
		}
	}
	return row, nil
}

// aboutProblem reports whether the daemon refused the problem, not the solution.
func aboutProblem(err error) bool {
	var refusal *api.Error
	return errors.As(err, &refusal) && strings.HasPrefix(refusal.Field, "problem")
}
