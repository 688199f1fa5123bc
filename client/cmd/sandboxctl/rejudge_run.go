package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
	"github.com/sandboxd/sandboxd/client/internal/cli/view"
	"github.com/sandboxd/sandboxd/client/problem"
)

// rejudging judges many submissions on one corrected problem.
type rejudging struct {
	app     *app
	client  *client.Client
	problem api.Problem
	pkg     *problem.Package
}

type rejudged struct {
	comparison *api.Comparison
	err        error
}

func (r *rejudging) run(ctx context.Context, chosen []api.Summary, jobs int) error {
	results := make([]rejudged, len(chosen))
	next, finished := make(chan int, len(chosen)), make(chan struct{})
	for i := range chosen {
		next <- i
	}
	close(next)
	for range jobs {
		go func() {
			for i := range next {
				if results[i].err = ctx.Err(); results[i].err == nil {
					results[i].comparison, results[i].err = r.one(ctx, chosen[i])
				}
				finished <- struct{}{}
			}
		}()
	}
	live := term.NewLive(r.app.stderr)
	for done := range chosen {
		live.Show(fmt.Sprintf("rejudged %d of %d", done, len(chosen)))
		<-finished
	}
	live.Clear()
	return r.report(ctx, chosen, results)
}

// report lists what has been judged, even after a failure or an interrupt.
func (r *rejudging) report(ctx context.Context, chosen []api.Summary, results []rejudged) error {
	var text strings.Builder
	all, changed, status := []*api.Comparison{}, 0, exitOK
	for i, result := range results {
		c := result.comparison
		if result.err != nil {
			if ctx.Err() == nil {
				r.app.notef("%s was not rejudged: %v", chosen[i].ID, result.err)
			}
			status = max(status, exitStatusOf(result.err))
			continue
		}
		all = append(all, c)
		status = max(status, faultOf(&api.Report{Verdict: c.Replay.Verdict}))
		if c.Original.Verdict != c.Replay.Verdict || c.Original.Score != c.Replay.Score {
			changed++
			text.WriteString(view.Rejudged(c) + "\n")
		}
	}
	err := r.app.show(all, fmt.Sprintf("%srejudged %d of %d; %d changed\n", &text, len(all), len(chosen), changed))
	if err = cmp.Or(err, ctx.Err()); err == nil && status != exitOK {
		return status
	}
	return err
}

func (r *rejudging) one(ctx context.Context, original api.Summary) (*api.Comparison, error) {
	// One that is still in the queue gets its verdict from the old problem.
	if original.State != api.StateDone {
		if _, err := r.client.Wait(ctx, original.ID); err != nil {
			return nil, err
		}
	}
	stored, err := r.client.Request(ctx, original.ID)
	if err != nil {
		return nil, err
	}
	corrected, err := r.problemFor(ctx, original.Language, stored)
	if err != nil {
		return nil, err
	}
	// A package cannot state these.
	corrected.Seccomp, corrected.Deterministic = stored.Problem.Seccomp, stored.Problem.Deterministic
	corrected.ExactLimits, corrected.Rerun = corrected.ExactLimits || stored.Problem.ExactLimits, stored.Problem.Rerun
	corrected.Network = cmp.Or(corrected.Network, stored.Problem.Network) // Most formats cannot state it.
	return compareReplay(ctx, r.client, func() (*api.Report, error) {
		return r.client.Replay(ctx, original.ID, api.ReplayRequest{Problem: corrected, Priority: api.PriorityBatch, AgainstLatest: true})
	})
}

// problemFor returns the corrected problem with the package's grader for a stored solution.
func (r *rejudging) problemFor(ctx context.Context, language string, stored *api.Submission) (*api.Problem, error) {
	if language == api.LanguageOutput {
		return new(r.problem), nil
	}
	files, err := contentOf(ctx, r.client, stored.Files)
	if err != nil {
		return nil, err
	}
	solution := problem.Solution{Language: language, Main: stored.Main, Files: files}
	prepared, err := r.pkg.Submission(ctx, inImage{r.client, cmp.Or(stored.Problem.Image, stored.Image)}, r.problem, solution)
	// A rejudging cannot change Submission.Main, but a file that the grader renames is no entry point.
	if grader := &prepared.Problem.Grader; len(grader.Files) > 0 && grader.SourceName == "" {
		grader.Main = cmp.Or(grader.Main, prepared.Main)
	}
	return &prepared.Problem, err
}
