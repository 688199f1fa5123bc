package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"
)

const (
	steadyJob      = 200 * time.Millisecond
	steadyInFlight = 100
	aloneRuns      = 20
	loadedRuns     = 120
	// workSource does a fixed amount of work on a table, so that a neighbour
	// that spoils the caches shows in its time.
	workSource = `#include <stdlib.h>
static volatile unsigned table[1 << 16];
int main(int argc, char **argv) {
    unsigned long x = 1;
    for (long n = atol(argv[1]); n > 0; n--) {
        x ^= x << 13, x ^= x >> 7, x ^= x << 17;
        table[x & 0xffff] += x;
    }
    return 0;
}
`
)

func measureSteady(ctx context.Context, b *bench) error {
	work, err := b.calibrated(ctx)
	if err != nil {
		return err
	}
	var alone, loaded, again []*series
	runs := b.scaled(aloneRuns)
	for _, c := range b.timed() {
		start, err := c.prepare(ctx, work)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name(), err)
		}
		busy := &series{name: c.name(), clients: steadyInFlight, runs: b.scaled(loadedRuns), start: start}
		if c.name() == nameBare { // It has no queue, and shows what the hardware does when every core works.
			busy.clients, busy.runs = runtime.NumCPU(), runs*runtime.NumCPU()
		}
		alone = append(alone, &series{name: c.name(), clients: 1, runs: runs, start: start})
		loaded = append(loaded, busy)
		again = append(again, &series{name: c.name(), clients: 1, runs: runs, start: start})
	}
	if err := b.interleave(ctx, alone, 1, runs); err != nil {
		return err
	}
	if err := b.interleave(ctx, loaded, 0, 1); err != nil {
		return err
	}
	if err := b.interleave(ctx, again, 0, runs); err != nil {
		return err
	}
	b.report.table(steadyTable(alone, loaded, again))
	b.report.targets = append(b.report.targets,
		steadyTarget("median", 50, 3, 1, alone, loaded), steadyTarget("p95", 95, 7, 3, alone, loaded))
	return nil
}

// calibrated returns a job that takes steadyJob of CPU time on this machine.
func (b *bench) calibrated(ctx context.Context) (job, error) {
	work, err := b.build(ctx, "gcc", "work", workSource)
	if err != nil {
		return work, err
	}
	const trialSteps = 30_000_000
	work.args = []string{fmt.Sprint(trialSteps)}
	start, err := bare{}.prepare(ctx, work)
	if err != nil {
		return work, err
	}
	trial := series{clients: 1, start: start}
	if err := trial.repeat(5); err != nil {
		return work, err
	}
	work.args = []string{fmt.Sprintf("%.0f", trialSteps*milliseconds(steadyJob)/trial.cpu.median())}
	return work, nil
}

// growth is how many percent the p-th percentile of s lies above that of base.
func growth(base, s sample, p float64) float64 { return 100 * (s.percentile(p)/base.percentile(p) - 1) }

func steadyTable(alone, loaded, again []*series) *table {
	t := newTable("Each percentile is set against the same one alone. Alone again is the noise floor.",
		"", "runs", "CPU median", "CPU p95", "wall median", "wall p95")
	for i, base := range alone {
		t.add(base.name+", alone", fmt.Sprint(base.runs),
			ms(base.cpu.median()), ms(base.cpu.percentile(95)), ms(base.wall.median()), ms(base.wall.percentile(95)))
		add := func(label string, s *series) {
			t.add(base.name+", "+label, fmt.Sprint(s.runs), percent(growth(base.cpu, s.cpu, 50)), percent(growth(base.cpu, s.cpu, 95)),
				percent(growth(base.wall, s.wall, 50)), percent(growth(base.wall, s.wall, 95)))
		}
		add("alone again", again[i])
		add(fmt.Sprint(min(loaded[i].clients, loaded[i].runs), " in flight"), loaded[i])
	}
	return t
}

// steadyTarget bounds the change in percent, in either direction.
func steadyTarget(label string, p, required, aim float64, alone, loaded []*series) target {
	cpu := func(s *series) float64 { return s.cpu.percentile(p) }
	t := target{
		name: "CPU time of a 200 ms job under load, " + label, against: "alone", format: ms,
		figure: figure(loaded, nameSandboxd, cpu), reference: figure(alone, nameSandboxd, cpu),
	}
	change := 100 * math.Abs(t.ratio()-1)
	t.required, t.aim = atMost(fmt.Sprint(required, "%"), change, required), atMost(fmt.Sprint(aim, "%"), change, aim)
	return t
}
