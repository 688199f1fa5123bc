package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
	"github.com/sandboxd/sandboxd/client/problem"
)

// verification is what verify --json prints.
type verification = view.Verification

func newVerifyCommand(a *app) *cobra.Command {
	// Whoever verifies a package is its setter, and needs to see why a test failed.
	opts := problemOptions{showSecret: true}
	var reportPath string
	cmd := &cobra.Command{
		Use:   "verify [flags] PROBLEM",
		Short: "Check a package's inputs, its own submissions and its time limit",
		Long: `Check a package's inputs, its own submissions and its time limit.

Every input validator runs on every input. Every submission has to get the verdicts
that the package expects, and to keep the package's margins around the time limit.
A program whose language is not installed is skipped. The package is verified if
nothing fails and a submission was judged, or, where it has none, a validator ran.`,
		Example: "  sandboxctl verify examples/problems/balance\n  sandboxctl verify --report balance.html examples/problems/balance",
		Args:    wantArgs(1, 1, "name one problem package, as in: sandboxctl verify PROBLEM"),
		Run: a.action(func(ctx context.Context, args []string) error {
			pkg, err := a.openPackage(args[0], &opts)
			if err != nil {
				return err
			}
			defer func() { _ = pkg.Close() }()
			if len(pkg.Submissions) == 0 && !pkg.HasInputValidators() {
				return inputErrorf("%s has no submissions and no input validators to verify: put them in submissions/accepted and its like", args[0])
			}
			b, err := a.connectBackend(ctx, opts.image)
			if err != nil {
				return err
			}
			v := &verifier{app: a, backend: b, opts: opts, pkg: pkg}
			if err := v.verify(ctx); err != nil {
				return err
			}
			if err := writeReport(reportPath, &v.result); err != nil || v.status == exitOK {
				return err
			}
			return v.status
		}),
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Func("report", "also write the findings to this `file`, as one HTML page", setReportPath(&reportPath))
	opts.addFlags(cmd)
	a.addFleetFlags(cmd)
	return cmd
}

// verifier verifies one package, and prints what it finds as it goes.
type verifier struct {
	app     *app
	backend backend
	opts    problemOptions
	pkg     *problem.Package

	result verification
	status exitStatus
}

func (v *verifier) verify(ctx context.Context) error {
	pkg, r := v.pkg, &v.result
	*r = verification{
		Problem: pkg.Name, Scoring: pkg.Scoring, Margins: pkg.Margins(),
		Validators: []problem.Validation{}, Submissions: []view.Row{}, Warnings: append([]string{}, pkg.Warnings...),
	}
	warn := pkg.OnWarning
	pkg.OnWarning = func(warning string) {
		if !slices.Contains(r.Warnings, warning) {
			r.Warnings = append(r.Warnings, warning)
			warn(warning)
		}
	}
	// The inputs are validated even if no limit can be derived, since a bad one may be why.
	p, noLimit := v.app.loadProblem(ctx, v.backend, pkg, v.opts)
	if noLimit != nil && (len(p.Tests) == 0 || !errors.Is(noLimit, problem.ErrInvalid)) {
		return noLimit
	}
	r.Tests, r.TimeLimit, r.Derived = len(p.Tests), p.Limits.CPU, noLimit == nil && pkg.TimeLimit == 0 && v.opts.cpu == 0
	out := view.For(v.app.stdout)
	if err := v.show(out.Title(r)); err != nil {
		return err
	}
	if err := v.validate(ctx, p); err != nil {
		return err
	}
	if err := v.show(out.Validations(r.Validators)); err != nil {
		return err
	}
	if noLimit != nil && len(pkg.Submissions) > 0 {
		return noLimit
	}
	var names []string
	for _, s := range pkg.Submissions {
		names = append(names, s.Name)
	}
	grid := out.Grid(names, len(p.Tests), pkg.Scoring)
	if err := v.judgeAll(ctx, grid, p); err != nil {
		return err
	}
	if r.Unchecked, r.Verified = v.unchecked(), r.Passes(); !r.Verified {
		v.status = max(v.status, exitNotOK)
	}
	return v.app.show(r, grid.Footer(r))
}

// show prints text, unless JSON is wanted.
func (v *verifier) show(text string) error {
	if v.app.json {
		return nil
	}
	return v.app.print(text)
}

func (v *verifier) validate(ctx context.Context, p api.Problem) error {
	live := term.NewLive(v.app.stderr)
	defer live.Clear()
	found, err := v.pkg.ValidateInputs(ctx, &validatingBackend{backend: v.backend, opts: v.opts, live: live}, p)
	v.result.Validators = append(v.result.Validators, found...)
	return err
}

func (v *verifier) judgeAll(ctx context.Context, grid view.Grid, p api.Problem) error {
	var timings []problem.Timing
	header := "\n" + grid.Header()
	for _, s := range v.pkg.Submissions {
		if err := v.show(header); err != nil {
			return err
		}
		row, err := v.judge(ctx, p, s)
		if err != nil {
			return fmt.Errorf("%s: %w", term.Escape(s.Name), err)
		}
		v.result.Submissions, timings, header = append(v.result.Submissions, row), append(timings, row.Timing), ""
		if err := v.show(grid.Row(row)); err != nil {
			return err
		}
	}
	v.result.Suggested = api.Duration(v.pkg.SuggestTimeLimit(p.Limits.CPU.Std(), timings))
	return nil
}

// judge fails only where the other submissions would too.
func (v *verifier) judge(ctx context.Context, p api.Problem, s problem.Submission) (view.Row, error) {
	row := view.Row{Name: s.Name, Outcome: view.Unexpected}
	submission, err := v.opts.submission(ctx, v.backend, v.pkg, p, s.Solution)
	if err == nil {
		row.Report, err = v.app.follow(ctx, v.backend, s.Name+"  ", submission)
	}
	switch {
	case errors.Is(err, problem.ErrLanguageUnavailable):
		row.Outcome, row.Why = view.Skipped, err.Error()
		return row, nil
	case exitStatusOf(err) == exitUsage && !aboutProblem(err):
		row.Why = err.Error()
		return row, nil
	case err != nil:
		return row, err
	}
	v.status = max(v.status, faultOf(row.Report))
	for _, note := range row.Report.Notes {
		if note.Kind == api.NoteUnnamedCases && row.Report.Verdict == api.VerdictAccepted {
			v.pkg.OnWarning(note.Message)
		}
	}
	var ok bool
	if ok, row.Why = s.Expect.Check(row.Report); ok && faultOf(row.Report) == exitOK {
		row.Outcome = view.AsExpected
	}
	row.Timing, err = v.pkg.Time(ctx, overtimeBackend{v.backend, v.app, s.Name}, s, submission, row.Report)
	for i := range row.Broken {
		// The package has not promised to fit a limit from the command line.
		row.Broken[i].Fatal = row.Broken[i].Fatal && v.opts.cpu == 0
	}
	return row, err
}

// unchecked lists what a reader could think was checked, and was not.
func (v *verifier) unchecked() []string {
	list := []string{}
	if v.pkg.Format == problem.FormatAssignment {
		return list // It has neither inputs nor margins.
	}
	if !slices.ContainsFunc(v.result.Validators, func(check problem.Validation) bool { return check.Skipped == "" }) {
		list = append(list, "the inputs: no input validator was run")
	}
	if len(v.pkg.Submissions) == 0 {
		list = append(list, "the answers, the checker and the time limit: the package has no submissions")
	} else if v.result.Margins == (problem.Margins{}) {
		list = append(list, "time margins: the package asks for none")
	}
	return append(list, v.pkg.Unchecked()...)
}

// aboutProblem reports whether the daemon refused the problem, not the solution.
func aboutProblem(err error) bool {
	var refusal *api.Error
	return errors.As(err, &refusal) && strings.HasPrefix(refusal.Field, "problem")
}
