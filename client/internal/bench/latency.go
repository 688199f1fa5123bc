package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// blockRuns is how long one contender runs before the next takes its turn.
	// Taking turns spreads the machine's drift over all of them.
	blockRuns  = 250
	warmUpRuns = 50
)

// series is one way to start a program, and what was measured of it.
type series struct {
	name    string
	clients int
	start   func() error

	latencies []time.Duration
	elapsed   time.Duration
	cpu       time.Duration
}

func measureLatency(ctx context.Context, b *bench) error {
	dir, err := os.MkdirTemp("", "sandboxd-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	program := filepath.Join(dir, "empty")
	if err := buildStatic(ctx, "int main(void) { return 0; }\n", program); err != nil {
		return err
	}
	file, err := b.client.UploadFile(ctx, program)
	if err != nil {
		return err
	}
	request := api.Run{
		Argv:  []string{"./empty"},
		Files: map[string]api.Source{"empty": api.Stored(file.ID).AsExecutable()},
	}
	boxed := func() error {
		result, err := b.client.Run(ctx, request)
		if err == nil && result.Status != api.StatusOK {
			return fmt.Errorf("the empty program ended with %s: %s", result.Status, result.Message)
		}
		return err
	}
	bare := func() error { return exec.Command(program).Run() }

	all := []*series{
		{name: "bare spawn", clients: 1, start: bare}, {name: "sandboxd", clients: 1, start: boxed},
		{name: "bare spawn", clients: 2, start: bare}, {name: "sandboxd", clients: 2, start: boxed},
	}
	if err := b.interleave(ctx, all); err != nil {
		return err
	}
	fmt.Printf("  %-11s %7s %6s %10s %10s %8s %16s\n", "", "clients", "runs", "median", "p99", "runs/s", "machine CPU/run")
	for pair := range slices.Chunk(all, 2) {
		for _, s := range pair {
			fmt.Printf("  %-11s %7d %6d %7.3f ms %7.3f ms %8.0f %13.2f ms\n",
				s.name, s.clients, len(s.latencies), s.percentile(50), s.percentile(99), s.rate(), s.cpuPerRun())
		}
		base, s := pair[0], pair[1]
		fmt.Printf("  %-26s %9.2fx %9.2fx %7.2fx %15.2fx\n", "ratio", s.percentile(50)/base.percentile(50),
			s.percentile(99)/base.percentile(99), s.rate()/base.rate(), s.cpuPerRun()/base.cpuPerRun())
	}
	return nil
}

func buildStatic(ctx context.Context, source, path string) error {
	cmd := exec.CommandContext(ctx, "gcc", "-O2", "-static", "-x", "c", "-o", path, "-")
	cmd.Stdin = strings.NewReader(source)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build a static program with gcc: %w\n%s", err, out)
	}
	return nil
}

// interleave measures each series b.runs times, in blocks that take turns.
func (b *bench) interleave(ctx context.Context, all []*series) error {
	for _, s := range all {
		if _, err := s.repeat(warmUpRuns); err != nil {
			return err
		}
	}
	if _, err := b.settle(ctx); err != nil {
		return err
	}
	for left := b.runs; left > 0; left -= blockRuns {
		for _, s := range all {
			if err := b.block(ctx, s, min(left, blockRuns)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) block(ctx context.Context, s *series, runs int) error {
	before, err := machineCPU()
	if err != nil {
		return err
	}
	start := time.Now()
	latencies, err := s.repeat(runs)
	if err != nil {
		return err
	}
	s.elapsed += time.Since(start)
	s.latencies = append(s.latencies, latencies...)
	// Teardown after the last reply is this block's cost, not the next one's.
	if _, err := b.settle(ctx); err != nil {
		return err
	}
	after, err := machineCPU()
	s.cpu += after - before
	return err
}

// repeat shares runs among the clients, each of which sends back to back.
func (s *series) repeat(runs int) ([]time.Duration, error) {
	latencies, errs := make([]time.Duration, runs), make([]error, s.clients)
	var taken atomic.Int64
	var wg sync.WaitGroup
	for c := range s.clients {
		wg.Go(func() {
			for i := taken.Add(1); i <= int64(runs) && errs[c] == nil; i = taken.Add(1) {
				start := time.Now()
				errs[c] = s.start()
				latencies[i-1] = time.Since(start)
			}
		})
	}
	wg.Wait()
	return latencies, errors.Join(errs...)
}

// percentile is in milliseconds, by nearest rank.
func (s *series) percentile(p float64) float64 {
	slices.Sort(s.latencies)
	rank := int(math.Ceil(p * float64(len(s.latencies)) / 100))
	return s.latencies[rank-1].Seconds() * 1e3
}

func (s *series) rate() float64 { return float64(len(s.latencies)) / s.elapsed.Seconds() }

// cpuPerRun is in milliseconds.
func (s *series) cpuPerRun() float64 { return s.cpu.Seconds() * 1e3 / float64(len(s.latencies)) }
