package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// usage is what a contender says that one program consumed.
type usage struct{ cpu, wall time.Duration }

// starter does one unit of work for a client, numbered from 0, and checks its outcome.
type starter func(client int) (usage, error)

// sample is a set of measurements.
type sample []time.Duration

// percentile is in milliseconds, by nearest rank.
func (s sample) percentile(p float64) float64 {
	rank := int(math.Ceil(p * float64(len(s)) / 100))
	return milliseconds(slices.Sorted(slices.Values(s))[max(rank, 1)-1])
}

func (s sample) median() float64 { return s.percentile(50) }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

// series is one way to do some work, and what was measured of it.
type series struct {
	name    string
	clients int
	// runs is how often interleave calls start.
	runs  int
	start starter
	// tidy, if set, follows each block and is not timed.
	tidy func() error

	// latency is what the caller waited; cpu and wall are what the contender reported.
	latency, cpu, wall sample
	elapsed, machine   time.Duration
}

// interleave warms each series up, then shares its runs among rounds in which the
// series take turns. That spreads the machine's drift over all of them.
func (b *bench) interleave(ctx context.Context, all []*series, warmUp, rounds int) error {
	for _, s := range all {
		if err := b.block(ctx, &series{name: s.name, clients: s.clients, start: s.start, tidy: s.tidy}, min(warmUp, s.runs)); err != nil {
			return err
		}
	}
	for round := range rounds {
		for _, s := range all {
			if err := b.block(ctx, s, share(s.runs, round, rounds)); err != nil {
				return err
			}
		}
	}
	return nil
}

// share is the part of total that falls to one round.
func share(total, round, rounds int) int { return total*(round+1)/rounds - total*round/rounds }

func (b *bench) block(ctx context.Context, s *series, runs int) error {
	if runs == 0 {
		return nil
	}
	before, err := machineCPU()
	if err != nil {
		return err
	}
	if err := s.repeat(runs); err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	// Teardown after the last reply is this block's cost, not the next one's.
	if _, err := b.settle(ctx); err != nil {
		return err
	}
	after, err := machineCPU()
	s.machine += after - before
	if err != nil || s.tidy == nil {
		return err
	}
	if err := s.tidy(); err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}

// repeat shares runs among the clients, each of which sends back to back.
func (s *series) repeat(runs int) error {
	latency, cpu, wall := make(sample, runs), make(sample, runs), make(sample, runs)
	var taken atomic.Int64
	var failure atomic.Pointer[error]
	var wg sync.WaitGroup
	began := time.Now()
	for c := range s.clients {
		wg.Go(func() {
			for i := taken.Add(1) - 1; i < int64(runs) && failure.Load() == nil; i = taken.Add(1) - 1 {
				start := time.Now()
				used, err := s.start(c)
				latency[i], cpu[i], wall[i] = time.Since(start), used.cpu, used.wall
				if err != nil {
					failure.CompareAndSwap(nil, new(err))
				}
			}
		})
	}
	wg.Wait()
	if err := failure.Load(); err != nil {
		return *err
	}
	s.elapsed += time.Since(began)
	s.latency, s.cpu, s.wall = append(s.latency, latency...), append(s.cpu, cpu...), append(s.wall, wall...)
	return nil
}

func (s *series) rate() float64 { return float64(len(s.latency)) / s.elapsed.Seconds() }

// machinePerRun is in milliseconds.
func (s *series) machinePerRun() float64 { return milliseconds(s.machine) / float64(len(s.latency)) }

// figure applies of to the series with this name. It is NaN if there is none.
func figure(all []*series, name string, of func(*series) float64) float64 {
	for _, s := range all {
		if s.name == name {
			return of(s)
		}
	}
	return math.NaN()
}

func medianLatency(s *series) float64 { return s.latency.median() }
func medianWall(s *series) float64    { return s.wall.median() }

// undo collects what a scenario has to remove when it ends.
type undo struct {
	mu    sync.Mutex
	steps []func() error
}

func (u *undo) add(step func() error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.steps = append(u.steps, step)
}

func (u *undo) run() (err error) {
	for _, step := range slices.Backward(u.steps) {
		err = errors.Join(err, step())
	}
	return err
}
