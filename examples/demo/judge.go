package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem"
)

const problemDir = "examples/problems/balance"

// judgeSolutions judges some of the solutions that come with a problem package.
func judgeSolutions(ctx context.Context, c *client.Client) error {
	pkg, err := problem.Open(problemDir)
	if err != nil {
		return err
	}
	defer func() { _ = pkg.Close() }()
	p, err := pkg.Problem(ctx, c)
	if err != nil {
		return err
	}
	fmt.Printf("\nSolutions of %s: %d tests of %v each, two subtasks and a checker\n", problemDir, len(p.Tests), p.Limits.CPU)
	shown := []string{
		"accepted/signed.cpp", "accepted/signed.py", "partially_accepted/binary.py",
		"wrong_answer/single.py", "time_limit_exceeded/search.cpp", "run_time_error/small.cpp",
	}
	for _, name := range shown {
		i := slices.IndexFunc(pkg.Submissions, func(s problem.Submission) bool { return s.Name == name })
		if i < 0 {
			return fmt.Errorf("%s has no submission %s", problemDir, name)
		}
		submission, err := pkg.Submission(ctx, c, p, pkg.Submissions[i].Solution)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		report, err := c.Judge(ctx, submission)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if ok, why := pkg.Submissions[i].Expect.Check(report); !ok {
			return fmt.Errorf("%s: %s", name, why)
		}
		fmt.Printf("  %-31s %-13s %3g of %g points%s\n", name, report.Verdict, report.Score, report.MaxScore, firstFailure(report))
	}
	return nil
}

func firstFailure(report *api.Report) string {
	for _, test := range report.Tests {
		if test.Verdict != api.VerdictAccepted {
			return "   fails " + test.Name
		}
	}
	return ""
}
