package main

import (
	"context"
	"fmt"
	"time"
)

const (
	spinSource = "int main() { for (volatile unsigned long n = 0;; n++); }\n"
	limitCount = 30
	// limitStep is no multiple of a timer's period, so that the limits fall on
	// every phase of a sandbox that polls.
	limitStep = 7300 * time.Microsecond
)

// measureLimit leaves the bare spawn out: RLIMIT_CPU counts whole seconds.
func measureLimit(ctx context.Context, b *bench) error {
	spin, err := b.build(ctx, "gcc", "spin", spinSource)
	if err != nil {
		return err
	}
	var limits []time.Duration
	for i := range b.scaled(limitCount) {
		limits = append(limits, time.Duration(i+1)*limitStep)
	}
	limits = append(limits, time.Second)
	var all []*series
	for _, s := range b.services() {
		next := 0
		all = append(all, &series{name: s.name(), clients: 1, runs: len(limits), start: func(client int) (usage, error) {
			spin.killAt = limits[next]
			next++
			start, err := s.prepare(ctx, spin)
			if err != nil {
				return usage{}, err
			}
			used, err := start(client)
			return usage{cpu: used.cpu - spin.killAt}, err
		}})
	}
	if err := b.interleave(ctx, all, 0, len(limits)); err != nil {
		return err
	}
	worst := func(s *series) float64 { return s.cpu.percentile(100) }
	t := newTable(fmt.Sprintf("Reported CPU time minus the limit, over %d limits from %v to 1s.", len(limits), limits[0]), "", "median", "worst")
	for _, s := range all {
		t.add(s.name, ms(s.cpu.median()), ms(worst(s)))
	}
	b.report.table(t)
	b.report.targets = append(b.report.targets,
		compare("CPU used past the time limit, worst", all, nameGoJudge, worst, ms).within(10, 4, " ms"))
	return nil
}
