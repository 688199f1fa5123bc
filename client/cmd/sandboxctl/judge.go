package main

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
	"github.com/sandboxd/sandboxd/client/problem"
)

type judgeOptions struct {
	problemOptions
	language, main            string
	stopOnFailure, transcript bool
	labels                    api.LabelSet
}

func newJudgeCommand(a *app) *cobra.Command {
	var opts judgeOptions
	cmd := &cobra.Command{
		Use:   "judge [flags] PROBLEM SOURCE...",
		Short: "Judge a solution on a problem's tests",
		Long: `Judge a solution on a problem's tests.

PROBLEM is a judge's package, as a folder or a zip, a folder of N.in with N.ans
or N.out, or an assignment with unit tests. All SOURCEs together are one submission.`,
		Example: `  sandboxctl judge problems/leak solution.cpp
  sandboxctl judge --cpu 2s --main app.py tests/ app.py graph.py`,
		Args: wantArgs(2, math.MaxInt, "name a problem and a solution, as in: sandboxctl judge PROBLEM main.cpp"),
		Run:  a.action(func(ctx context.Context, args []string) error { return a.judge(ctx, opts, args[0], args[1:]) }),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.language, "language", "", "the language's `id` (default: by the files' extensions)")
	f.StringVar(&opts.main, "main", "", "the `file` to start from, where the language cannot tell")
	f.BoolVar(&opts.stopOnFailure, "stop-on-failure", false, "skip every test after the first that fails")
	f.BoolVar(&opts.showSecret, "show-secret", false, "show the details of secret tests too; the record is then private")
	f.BoolVar(&opts.transcript, "transcript", false, "show what the solution and the interactor said to each other")
	f.Func("label", "give the submission this `key=value` label; repeat it for more", addLabel(&opts.labels))
	opts.addFlags(cmd)
	a.addFleetFlags(cmd)
	return cmd
}

func (a *app) judge(ctx context.Context, opts judgeOptions, path string, sources []string) error {
	pkg, err := a.openPackage(path, &opts.problemOptions)
	if err != nil {
		return err
	}
	defer func() { _ = pkg.Close() }()
	solution, err := problem.ReadSolution(sources...)
	if err != nil {
		return inputError{err}
	}
	solution.Language, solution.Main = opts.language, opts.main
	c, err := a.connectBackend(ctx, opts.image)
	if err != nil {
		return err
	}
	submission, err := a.prepare(ctx, c, opts, pkg, solution)
	if err != nil {
		return err
	}
	submission.Labels = opts.labels.Map()
	report, err := a.follow(ctx, c, "", submission)
	if err != nil {
		return err
	}
	switch err := a.show(report, view.For(a.stdout).Report(report)); {
	case err != nil:
		return err
	case faultOf(report) != exitOK:
		return faultOf(report)
	case report.Verdict != api.VerdictAccepted:
		return exitNotOK
	}
	return nil
}

func (a *app) prepare(ctx context.Context, b backend, opts judgeOptions, pkg *problem.Package, solution problem.Solution) (api.Submission, error) {
	p, err := a.loadProblem(ctx, b, pkg, opts.problemOptions)
	if err != nil {
		return api.Submission{}, err
	}
	p.StopOnFailure = p.StopOnFailure || opts.stopOnFailure
	if opts.transcript {
		if p.Interactor == nil {
			return api.Submission{}, inputErrorf("--transcript: %s is not an interactive problem", pkg.Name)
		}
		interactor := *p.Interactor
		interactor.Transcript = api.MaxTranscriptBytes
		p.Interactor = &interactor
	}
	return opts.submission(ctx, b, pkg, p, solution)
}
