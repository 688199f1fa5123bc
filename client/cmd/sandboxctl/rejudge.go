package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
		Long: `Judge stored submissions on a corrected problem, and list what changed.

Each keeps its tenant, language, sources and image, and runs at batch priority.
The originals stay as they are. Replays and rejudgings are passed over.`,
		Example: `  sandboxctl rejudge problems/leak --problem-hash sha256:HASH --dry-run
  sandboxctl rejudge problems/leak --tenant team-7 --since 2026-03-01`,
		Args: func(_ *cobra.Command, args []string) error { return opts.check(args) },
		Run:  a.action(func(ctx context.Context, args []string) error { return a.rejudge(ctx, opts, args[0], args[1:]) }),
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&opts.problemHash, "problem-hash", "", "only those whose record has this problem `hash`")
	addFilterFlags(cmd, &opts.filter)
	f.BoolVar(&opts.all, "all", false, "every submission, whatever its problem was")
	f.BoolVar(&opts.dryRun, "dry-run", false, "only list the submissions")
	f.IntVar(&opts.jobs, "jobs", 4, "keep `n` submissions in the queue at a time")
	opts.addLimitFlags(cmd)
	opts.addPythonFlag(cmd)
	cmd.Flags().Lookup("python").Usage = "the `implementation` of Python 3 that a time limit is derived on: pypy or cpython"
	return cmd
}

func (o *rejudgeOptions) check(args []string) error {
	filtered := o.all || o.problemHash != "" || o.filter != client.Filter{}
	switch {
	case len(args) == 0:
		return errors.New("name the corrected problem, as in: sandboxctl rejudge PROBLEM ID")
	case len(args) == 1 && !filtered:
		return errors.New("choose submissions by id, --problem-hash, --tenant, --since or --until, or say --all")
	case len(args) > 1 && filtered:
		return errors.New("give ids or filters, not both")
	case o.jobs < 1 || o.jobs > maxRejudgeJobs:
		return fmt.Errorf("--jobs must be from 1 to %d", maxRejudgeJobs)
	}
	return nil
}

func (a *app) rejudge(ctx context.Context, opts rejudgeOptions, path string, ids []string) error {
	pkg, err := a.openPackage(path, opts.problemOptions)
	if err != nil {
		return err
	}
	defer func() { _ = pkg.Close() }()
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	chosen, err := a.chooseOriginals(ctx, c, opts, ids)
	switch {
	case err != nil:
		return err
	case opts.dryRun:
		return a.show(api.SubmissionList{Submissions: chosen}, view.For(a.stdout).Submissions(chosen))
	case len(chosen) == 0:
		return inputErrorf("no finished submission matches")
	}
	corrected, err := a.loadProblem(ctx, c, pkg, opts.problemOptions)
	if err != nil {
		return err
	}
	r := &rejudging{app: a, client: c, pkg: pkg, problem: corrected}
	return r.run(ctx, chosen, opts.jobs)
}

// chooseOriginals lists them all before any is judged, so the list cannot grow meanwhile.
func (a *app) chooseOriginals(ctx context.Context, c *client.Client, opts rejudgeOptions, ids []string) ([]api.Summary, error) {
	chosen := []api.Summary{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		record, err := c.Record(ctx, id)
		if err != nil {
			return nil, err
		}
		if record.ReplayOf != "" {
			return nil, inputErrorf("%s is a replay; name its original, %s", id, record.ReplayOf)
		}
		r := &record.Report
		chosen = append(chosen, api.Summary{
			ID: id, Tenant: record.Tenant, Priority: record.Priority, Language: r.Language, State: r.State, Verdict: r.Verdict,
			Score: r.Score, MaxScore: r.MaxScore, Passed: r.Passed, Total: r.Total, SubmittedAt: r.SubmittedAt, FinishedAt: r.FinishedAt,
		})
	}
	if len(ids) > 0 {
		return chosen, nil
	}
	opts.filter.PageSize = api.MaxListLimit
	for summary, err := range c.Submissions(ctx, opts.filter) {
		if err != nil {
			return nil, err
		}
		if summary.ReplayOf != "" || summary.Verdict == api.VerdictCancelled {
			continue
		}
		if opts.problemHash != "" {
			record, err := c.Record(ctx, summary.ID)
			if err != nil {
				return nil, err
			}
			if record.ProblemHash != api.Digest("sha256:"+strings.TrimPrefix(opts.problemHash, "sha256:")) {
				continue
			}
		}
		if summary.State != api.StateDone {
			a.notef("passing over %s, which is not done yet", summary.ID)
			continue
		}
		chosen = append(chosen, summary)
	}
	return chosen, nil
}
