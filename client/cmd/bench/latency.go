package main

import (
	"context"
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private"
)

const (
	// A block is so much longer than the stock of ready boxes that the stock
	// cannot hide the cost of building them.
	minBlockRuns = 1000
	blockPerBox  = 50
	warmUpRuns   = 50
	rateClients  = 2
	// slowPeerShare divides the runs of the command-line peers, which have no stock.
	slowPeerShare = 10
)

func measureLatency(ctx context.Context, b *bench) error {
	empty, err := b.build(ctx, "gcc", "empty", emptySource)
	if err != nil {
		return err
	}
	gateway, err := b.startGateway()
	if err != nil {
		return err
	}
	timed := append(b.timed(), gateway)
	if b.baseline != "" {
		old, err := b.startBaseline(ctx)
		if err != nil {
			return err
		}
		timed = append(timed, old)
	}
	var single, double, all []*series
	for i, c := range append(timed, b.commandLinePeers()...) {
		start, err := c.prepare(ctx, empty)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name(), err)
		}
		runs := b.runs
		if i >= len(timed) {
			runs = max(1, runs/slowPeerShare)
		}
		single = append(single, &series{name: c.name(), clients: 1, runs: runs, start: start})
		double = append(double, &series{name: c.name(), clients: rateClients, runs: runs, start: start})
		all = append(all, single[i], double[i])
	}
	boxes, err := b.settle(ctx)
	if err != nil {
		return err
	}
	rounds := max(1, b.runs/max(minBlockRuns, blockPerBox*boxes.Ready))
	if err := b.interleave(ctx, all, warmUpRuns, rounds); err != nil {
		return err
	}

	t := newTable(fmt.Sprintf("Blocks of %d runs take turns; sandboxd keeps %d boxes ready.", b.runs/rounds, boxes.Ready),
		"", "runs", "median", "p99", "machine CPU/run", "CPU charged", "runs/s, 2 clients", "machine CPU/run, 2 clients")
	for i, s := range single {
		charged := absent
		if i < len(timed) {
			charged = ms(s.cpu.median())
		}
		t.add(s.name, fmt.Sprint(s.runs), ms(s.latency.median()), ms(s.latency.percentile(99)), ms(s.machinePerRun()),
			charged, perSecond(double[i].rate()), ms(double[i].machinePerRun()))
	}
	b.report.plot("Empty program, median (lower is better)", "%.2f ms", single, medianLatency)
	b.report.plot("Empty programs a second, 2 clients (higher is better)", "%.0f", double, (*series).rate)
	b.report.table(t)
	b.report.targets = append(b.report.targets, latencyTargets(single, double)...)
	if b.baseline != "" {
		b.report.targets = append(b.report.targets,
			compare("median latency, empty program", single, nameBaseline, medianLatency, ms).ceilings(1.1, 1),
			compare("runs per second, 2 clients", double, nameBaseline, (*series).rate, perSecond).floors(0.9, 1))
	}
	return b.reportPhases(ctx)
}

// baseline is another build of the daemon.
type baseline struct{ sandboxd }

func (baseline) name() string { return nameBaseline }

// startBaseline leaves warming ahead on, since an older daemon has no flag for it, and waits until that is over.
func (b *bench) startBaseline(ctx context.Context) (baseline, error) {
	daemon, err := private.Start(ctx, private.Options{Binary: b.baseline, Config: b.daemon.Config, WarmAhead: true})
	if err != nil {
		return baseline{}, fmt.Errorf("%s: %w", nameBaseline, err)
	}
	b.undo.add(daemon.Stop)
	for old := (baseline{sandboxd{client.New(daemon.Socket())}}); ; time.Sleep(100 * time.Millisecond) {
		if status, err := old.Status(ctx); err != nil || status.Warming == 0 {
			return old, err
		}
	}
}

func latencyTargets(single, double []*series) []target {
	p99 := func(s *series) float64 { return s.latency.percentile(99) }
	charged := func(s *series) float64 { return s.cpu.median() }
	cpu := compare("CPU time charged to an empty program", single, nameBare, charged, ms)
	cpu.required, cpu.aim = atMost("0.6 ms", cpu.figure, 0.6), atMost("a bare spawn's", cpu.ratio(), 1)
	gateway := compare("median latency through the gateway", single, nameGoJudge, medianLatency, ms)
	gateway.figure = figure(single, nameGateway, medianLatency)
	return []target{
		compare("median latency, empty program", single, nameGoJudge, medianLatency, ms).ceilings(0.3, 0.2),
		compare("p99 latency", single, nameGoJudge, p99, ms).ceilings(0.25, 0.15),
		compare("runs per second, 2 clients", double, nameGoJudge, (*series).rate, perSecond).floors(3.5, 5),
		cpu,
		gateway.ceilings(0.6, 0.5),
	}
}
