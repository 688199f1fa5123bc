package main

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	judgeTests  = 100
	judgeRounds = 15
	deepQueue   = 1000
	sumSource   = `#include <cstdio>
int main() {
    long a, b;
    if (std::scanf("%ld %ld", &a, &b) == 2) std::printf("%ld\n", a + b);
}
`
)

func measureJudge(ctx context.Context, b *bench) error {
	sum, err := b.build(ctx, "g++", "sum", sumSource)
	if err != nil {
		return err
	}
	rounds := b.scaled(judgeRounds)
	all, err := b.judges(ctx, sum, judgeTests, rounds)
	if err != nil {
		return err
	}
	spawnSum, err := bare{}.prepare(ctx, sum)
	if err != nil {
		return err
	}
	all = slices.Insert(all, 0, &series{name: nameBare, clients: 1, runs: rounds, start: batch(1, judgeTests, spawnSum)})
	if err := b.interleave(ctx, all, 1, rounds); err != nil {
		return err
	}
	t := newTable(fmt.Sprintf("The bare spawns are in a row; go-judge gets %d requests at a time.", goJudgeClients()),
		"", "repetitions", "median", "machine CPU/test", "sandboxd / this")
	for _, s := range all {
		t.add(s.name, fmt.Sprint(rounds), ms(s.latency.median()), ms(s.machinePerRun()/judgeTests),
			times(figure(all, nameSandboxd, medianLatency)/s.latency.median()))
	}
	b.report.table(t)
	b.report.targets = append(b.report.targets,
		compare("100 trivial tests of one built submission", all, nameGoJudge, medianLatency, ms).fractions(4, 6))
	return nil
}

// goJudgeClients keeps a request waiting for each of go-judge's workers.
func goJudgeClients() int { return 2 * runtime.NumCPU() }

// batch makes one unit of work out of many runs.
func batch(clients, runs int, start starter) starter {
	return func(int) (usage, error) { return usage{}, (&series{clients: clients, start: start}).repeat(runs) }
}

func sumTest(i int) (input, answer string) { return fmt.Sprintln(i, i), strconv.Itoa(2 * i) }

// judges returns a series for each service, in which a run judges sum on all the tests.
func (b *bench) judges(ctx context.Context, sum job, tests, runs int) ([]*series, error) {
	submission := api.Submission{Language: "cpp", Files: map[string]api.Source{"main.cpp": api.Text(sumSource)}}
	submission.Problem.Limits = sum.limits()
	for i := range tests {
		input, answer := sumTest(i)
		submission.Problem.Tests = append(submission.Problem.Tests, api.Test{Input: api.Text(input), Answer: api.Text(answer)})
	}
	all := []*series{{name: nameSandboxd, clients: 1, runs: runs, start: b.sandboxd.submitter(ctx, submission)}}
	if b.goJudge == nil {
		return all, nil
	}
	template, err := b.goJudge.command(ctx, sum)
	var next atomic.Int64
	test := func(int) (usage, error) {
		input, answer := sumTest(int(next.Add(1)) % tests)
		command := template
		command.Files = append([]*goJudgeFile{{Content: &input}}, template.Files[1:]...)
		result, err := b.goJudge.expect(ctx, goJudgeAccepted, nil, command)
		if got := strings.TrimSpace(result.Files["stdout"]); err == nil && got != answer {
			err = fmt.Errorf("the answer to %q is %.100q", input, got)
		}
		return result.usage(), err
	}
	return append(all, &series{name: nameGoJudge, clients: 1, runs: runs, start: batch(goJudgeClients(), tests, test)}), err
}
