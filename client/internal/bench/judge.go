package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	judgeTests  = 100
	judgeTarget = 3
	sumSource   = `#include <cstdio>
int main() {
    long a, b;
    if (std::scanf("%ld %ld", &a, &b) == 2) std::printf("%ld\n", a + b);
}
`
)

// measureJudge sets a whole submission against two kinds of bare spawn: of the
// empty static program that the latency scenario uses, and of the submission's
// own source as g++ links it by default.
func measureJudge(ctx context.Context, b *bench) error {
	dir, err := os.MkdirTemp("", "sandboxd-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	empty, sum := filepath.Join(dir, "empty"), filepath.Join(dir, "sum")
	if err := buildStatic(ctx, "int main(void) { return 0; }\n", empty); err != nil {
		return err
	}
	if err := os.WriteFile(sum+".cpp", []byte(sumSource), 0o600); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "g++", "-O2", "-o", sum, sum+".cpp").CombinedOutput(); err != nil {
		return fmt.Errorf("build the solution with g++: %w\n%s", err, out)
	}
	judged := &series{name: "submission", clients: 1, start: b.submitter(ctx)}
	all := []*series{
		{name: "bare spawns, empty static C", clients: 1, start: spawnInARow(empty)},
		{name: "bare spawns, the same C++", clients: 1, start: spawnInARow(sum)},
		judged,
	}
	for _, s := range all { // The first submission is the one that compiles.
		if err := s.start(); err != nil {
			return err
		}
	}
	if _, err := b.settle(ctx); err != nil {
		return err
	}
	repetitions := max(1, b.runs/judgeTests)
	for range repetitions {
		for _, s := range all {
			if err := b.block(ctx, s, 1); err != nil {
				return err
			}
		}
	}
	fmt.Printf("  %-28s %11s %10s %18s\n", "", "repetitions", "median", "submission / this")
	for _, s := range all {
		fmt.Printf("  %-28s %11d %7.1f ms %17.2fx\n", s.name, repetitions, s.percentile(50), judged.percentile(50)/s.percentile(50))
	}
	fmt.Printf("  the target is %dx at most\n", judgeTarget)
	return nil
}

func spawnInARow(program string) func() error {
	return func() error {
		for range judgeTests {
			if err := exec.Command(program).Run(); err != nil {
				return err
			}
		}
		return nil
	}
}

// submitter returns a function that has the same submission judged each time.
func (b *bench) submitter(ctx context.Context) func() error {
	submission := api.Submission{Language: "cpp", Files: map[string]api.Source{"main.cpp": api.Text(sumSource)}}
	for i := range judgeTests {
		submission.Problem.Tests = append(submission.Problem.Tests,
			api.Test{Input: api.Text(fmt.Sprintln(i, i)), Answer: api.Text(strconv.Itoa(2 * i))})
	}
	built := false
	return func() error {
		report, err := b.client.Judge(ctx, submission)
		switch {
		case err != nil:
			return err
		case report.Passed != judgeTests:
			return fmt.Errorf("%d of %d tests passed: %s %s", report.Passed, judgeTests, report.Verdict, report.Message)
		case built && !report.CompileCached:
			return fmt.Errorf("submission %s was compiled again", report.ID)
		}
		built = true
		return nil
	}
}
