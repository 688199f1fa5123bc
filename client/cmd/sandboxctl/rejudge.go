package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
)

const maxRejudgeJobs = 64

type rejudgeOptions struct {
	problemOptions
	filter      client.Filter
	problemHash string
	all, dryRun bool
	jobs        int
}

func newRejudgeCommand(a *app) *cobra.Command {
	opts := rejudgeOptions{problemOptions: problemOptions{priority: api.PriorityBatch}}
	cmd := &cobra.Command{
		Use:   "rejudge [flags] PROBLEM [ID...]",
		Short: "Judge stored submissions on a corrected problem",
		Long: `Judge stored submissions on a corrected problem, and list who changed.

These are the submissions to the problem of PROBLEM's name, unless ids, --all or
--problem-hash choose others. The other filters only narrow the choice. Replays,
the jury's runs and cancelled submissions are passed over.

Each keeps its tenant, labels, language, sources and image, runs at batch
priority, and is compared with its latest result. The originals keep theirs.`,
		Example: `  sandboxctl rejudge problems/leak
  sandboxctl rejudge problems/leak --tenant team-7 --since 2026-03-01 --dry-run`,
		Args: func(_ *cobra.Command, args []string) error { return opts.check(args) },
		Run:  a.action(func(ctx context.Context, args []string) error { return a.rejudge(ctx, opts, args[0], args[1:]) }),
	}
	f := cmd.Flags()
	f.SortFlags = false
	opts.addNameFlag(cmd)
	addFilterFlags(cmd, &opts.filter)
	f.Func("problem-hash", "those whose record has this problem `hash`, whatever the name", setNonEmpty(&opts.problemHash, "the hash is empty"))
	f.BoolVar(&opts.all, "all", false, "every submission, whatever its problem was")
	f.BoolVar(&opts.dryRun, "dry-run", false, "only list the submissions")
	f.IntVar(&opts.jobs, "jobs", 4, "keep `n` submissions in the queue at a time")
	opts.addLimitFlags(cmd)
	opts.addReadingFlags(cmd)
	cmd.Flags().Lookup("python").Usage = "the `implementation` of Python 3 that a time limit is derived on: pypy or cpython"
	return cmd
}

func (o *rejudgeOptions) check(args []string) error {
	filtered := o.all || o.problemHash != "" || o.filter != client.Filter{}
	switch {
	case len(args) == 0:
		return errors.New("name the corrected problem, as in: sandboxctl rejudge PROBLEM")
	case len(args) > 1 && filtered:
		return errors.New("give ids or filters, not both")
	case o.jobs < 1 || o.jobs > maxRejudgeJobs:
		return fmt.Errorf("--jobs must be from 1 to %d", maxRejudgeJobs)
	}
	return nil
}

func (a *app) rejudge(ctx context.Context, opts rejudgeOptions, path string, ids []string) error {
	pkg, err := a.openPackage(path, &opts.problemOptions)
	if err != nil {
		return err
	}
	defer func() { _ = pkg.Close() }()
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	opts.name = cmp.Or(opts.name, pkg.ProblemName())
	chosen, err := a.chooseOriginals(ctx, c, opts, ids)
	if err != nil {
		return err
	}
	for _, s := range chosen {
		if s.Problem != "" && s.Problem != opts.name {
			a.notef("warning: %s was sent to %q, not to %q", s.ID, s.Problem, opts.name)
		}
	}
	if opts.dryRun {
		return a.show(api.SubmissionList{Submissions: chosen}, view.For(a.stdout).Submissions(chosen))
	}
	if len(chosen) == 0 {
		return inputErrorf("no submission matches; if %q had another name, give that with --name (--all would take every problem's)", opts.name)
	}
	corrected, err := a.loadProblem(ctx, c, pkg, opts.problemOptions)
	if err != nil {
		return err
	}
	r := &rejudging{app: a, client: c, pkg: pkg, problem: corrected}
	return r.run(ctx, chosen, opts.jobs)
}
