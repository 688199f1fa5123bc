package main

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/natstest"
	"github.com/sandboxd/sandboxd/client/internal/fleet/worker"
)

const (
	ceilingWorkers, ceilingCores = 4, 8
	// ceilingClients each have a tenant, and keep every core busy with as many waiting.
	ceilingClients = 2 * ceilingWorkers * ceilingCores
	ceilingTests   = 30
)

func measureCeiling(ctx context.Context, b *bench) error {
	submission, report, err := b.contestSubmission(ctx)
	if err != nil {
		return err
	}
	t := newTable(fmt.Sprintf("%d tenants submit 2 KiB and %d stored tests back to back to %d workers of %d cores, whose daemons answer at once.",
		ceilingClients, ceilingTests, ceilingWorkers, ceilingCores),
		"", "submissions", "per second", "CPU/submission: busiest server", "whole machine")
	for _, kind := range brokerKinds() {
		if err := b.withBroker(ctx, kind, func(servers []*natstest.Server, c *fleet.Client) error {
			stop, err := startInstantWorkers(ctx, natstest.URLs(servers...), instantDaemon{b.sandboxd.Client, report})
			defer stop()
			if err == nil {
				err = awaitWorkers(ctx, c, ceilingWorkers)
			}
			if err != nil {
				return err
			}
			s := &series{name: kind.name, clients: ceilingClients, runs: b.scaled(5000), start: func(tenant int) (usage, error) {
				own := submission
				own.Tenant = fmt.Sprint("team", tenant)
				got, err := c.Judge(ctx, own)
				if err == nil && got.Passed != ceilingTests {
					err = fmt.Errorf("%s: %s", got.Verdict, got.Message)
				}
				return usage{}, err
			}}
			busiest, err := busiestServer(servers, func() error { return b.block(ctx, s, s.runs) })
			if err == nil {
				t.add(kind.name, fmt.Sprint(s.runs), perSecond(s.rate()), ms(milliseconds(busiest)/float64(s.runs)), ms(s.machinePerRun()))
			}
			return err
		}); err != nil {
			return err
		}
	}
	b.report.table(t)
	return nil
}

// contestSubmission returns one of a usual size, and the daemon's report of it.
func (b *bench) contestSubmission(ctx context.Context) (api.Submission, *api.Report, error) {
	s := sumSubmission(ceilingTests)
	for name, source := range s.Files {
		s.Files[name] = api.Text(fmt.Sprintf("%-2048s", source.Inline()))
	}
	for i := range s.Problem.Tests {
		test := &s.Problem.Tests[i]
		for _, source := range []*api.Source{&test.Input, &test.Answer} {
			file, err := b.sandboxd.Upload(ctx, strings.NewReader(string(source.Inline())))
			if err != nil {
				return s, nil, err
			}
			*source = api.Stored(file.ID)
		}
	}
	report, err := b.sandboxd.Judge(ctx, s)
	return s, report, err
}

// busiestServer returns the most CPU time that one server used during work.
func busiestServer(servers []*natstest.Server, work func() error) (most time.Duration, err error) {
	before := make([]time.Duration, len(servers))
	for i, server := range servers {
		if before[i], err = processCPU(server.PID()); err != nil {
			return 0, err
		}
	}
	if err := work(); err != nil {
		return 0, err
	}
	for i, server := range servers {
		after, err := processCPU(server.PID())
		if err != nil {
			return 0, err
		}
		most = max(most, after-before[i])
	}
	return most, nil
}

func startInstantWorkers(ctx context.Context, url string, daemon worker.Daemon) (stop func(), _ error) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	stop = func() {
		cancel()
		running.Wait()
	}
	for i := range ceilingWorkers {
		b, err := broker.Connect(ctx, broker.Config{URL: url, Resume: time.Minute})
		if err != nil {
			return stop, err
		}
		name := fmt.Sprint("host", i)
		running.Go(func() {
			defer b.Close()
			// A worker that fails shows as submissions that do.
			_ = worker.Run(ctx, worker.Config{
				Broker: b, Daemon: daemon, Host: name, ID: worker.NewID(name, ""), Log: slog.New(slog.DiscardHandler),
				Calibrate: func(context.Context) (time.Duration, error) { return time.Millisecond, nil },
			})
		})
	}
	return stop, nil
}

// instantDaemon judges nothing, so that all the time goes to the broker and those who talk to it.
type instantDaemon struct {
	*client.Client
	report *api.Report
}

func (d instantDaemon) Status(ctx context.Context) (*api.HostStatus, error) {
	status, err := d.Client.Status(ctx)
	if err == nil {
		status.Cores = api.CoreStatus{Total: ceilingCores}
	}
	return status, err
}

func (d instantDaemon) Submit(context.Context, api.Submission, ...client.SubmitOption) (*api.Report, error) {
	return d.report, nil
}

func (d instantDaemon) Events(context.Context, string) iter.Seq2[api.Event, error] {
	return func(yield func(api.Event, error) bool) {
		yield(api.Event{Kind: api.EventDone, Report: new(*d.report)}, nil)
	}
}
