package main

import (
	"context"
	"fmt"
	"strings"
)

const (
	flatFactor  = 10
	flatRounds  = 2
	flatDepth   = 100
	flatFiles   = 1000
	flatRuns    = 2000
	fileSenders = 16
)

func measureFlat(ctx context.Context, b *bench) error {
	empty, err := b.build(ctx, "gcc", "empty", emptySource)
	if err != nil {
		return err
	}
	t := newTable("Time per run is elapsed time over runs. The two sizes take turns.",
		"", "time/run", "at ten times", "ratio", "machine CPU/run", "at ten times", "ratio")
	for _, measure := range []func(context.Context, job, *table) error{b.flatTests, b.flatQueue, b.flatStore} {
		if err := measure(ctx, empty, t); err != nil {
			return err
		}
	}
	b.report.table(t)
	return nil
}

// scale is a series at one size, in which a unit of work holds so many runs.
type scale struct {
	*series
	bench       *bench
	size, holds int
}

func (s scale) time() float64 { return 1e3 / s.rate() / float64(s.holds) }
func (s scale) cost() float64 { return s.machinePerRun() / float64(s.holds) }

// compareScales measures both in turns, each for its runs in every round.
func compareScales(ctx context.Context, t *table, small, large scale) error {
	for range small.bench.scaled(flatRounds) {
		for _, s := range []scale{small, large} {
			if err := s.bench.block(ctx, s.series, s.runs); err != nil {
				return err
			}
		}
	}
	t.add(fmt.Sprintf("%s, %d and %d", small.name, small.size, large.size),
		ms(small.time()), ms(large.time()), times(large.time()/small.time()),
		ms(small.cost()), ms(large.cost()), times(large.cost()/small.cost()))
	return nil
}

func (b *bench) flatTests(ctx context.Context, _ job, t *table) error {
	if _, err := submitter(ctx, b.sandboxd, sumSubmission(1))(0); err != nil { // This one compiles.
		return err
	}
	at := func(tests, runs int) scale {
		start := submitter(ctx, b.sandboxd, sumSubmission(tests))
		return scale{&series{name: "tests", clients: 1, runs: runs, start: start}, b, tests, tests}
	}
	tests := min(judgeTests, b.scaled(judgeTests))
	return compareScales(ctx, t, at(tests, flatFactor), at(tests*flatFactor, 1))
}

func (b *bench) flatQueue(ctx context.Context, empty job, t *table) error {
	start, err := b.sandboxd.prepare(ctx, empty)
	if err != nil {
		return err
	}
	at := func(depth int) scale {
		return scale{&series{name: "queue depth", clients: depth, runs: b.scaled(flatRuns), start: start}, b, depth, 1}
	}
	depth := min(flatDepth, b.scaled(flatDepth))
	return compareScales(ctx, t, at(depth), at(depth*flatFactor))
}

// flatStore starts a new daemon for each size, so that the two can take turns.
func (b *bench) flatStore(ctx context.Context, empty job, t *table) error {
	files := min(flatFiles, b.scaled(flatFiles))
	return withBench(ctx, b.options, b.report, func(ctx context.Context, one *bench) error {
		small, err := one.withFiles(ctx, empty, files)
		if err != nil {
			return err
		}
		return withBench(ctx, b.options, b.report, func(ctx context.Context, other *bench) error {
			large, err := other.withFiles(ctx, empty, files*flatFactor)
			if err != nil {
				return err
			}
			return compareScales(ctx, t, small, large)
		})
	})
}

func (b *bench) withFiles(ctx context.Context, empty job, files int) (scale, error) {
	upload := func(int) (usage, error) {
		_, err := b.sandboxd.Upload(ctx, strings.NewReader(nonce()))
		return usage{}, err
	}
	if _, err := batch(fileSenders, files, upload)(0); err != nil {
		return scale{}, err
	}
	start, err := b.sandboxd.prepare(ctx, empty)
	return scale{&series{name: "stored files", clients: 1, runs: b.scaled(flatRuns / 2), start: start}, b, files, 1}, err
}
