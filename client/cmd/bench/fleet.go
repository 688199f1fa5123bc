package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/fleet/natstest"
)

// brokerKind is one way to run NATS, all of it on this machine.
type brokerKind struct {
	name    string
	cluster bool
	config  string
}

func brokerKinds() []brokerKind {
	const synced = "jetstream { sync_interval: always }"
	return []brokerKind{
		{"one server", false, ""}, {"one server, synced", false, synced},
		{"three servers", true, ""}, {"three servers, synced", true, synced},
	}
}

func (k brokerKind) start(ctx context.Context, dir string) ([]*natstest.Server, error) {
	if k.cluster {
		return natstest.StartCluster(ctx, dir, k.config)
	}
	server, err := natstest.Start(ctx, dir, k.config)
	return []*natstest.Server{server}, err
}

// withBroker gives use a new broker and a client of it.
func (b *bench) withBroker(ctx context.Context, kind brokerKind, use func([]*natstest.Server, *fleet.Client) error) error {
	servers, err := kind.start(ctx, b.dir)
	if err != nil {
		return err
	}
	defer func() {
		for _, server := range servers {
			server.Kill()
		}
	}()
	c, err := fleet.Connect(ctx, natstest.URLs(servers...))
	if err != nil {
		return err
	}
	defer c.Close()
	if err := use(servers, c); err != nil {
		return fmt.Errorf("%s: %w", kind.name, err)
	}
	return nil
}

func measureFleet(ctx context.Context, b *bench) error {
	runs := b.scaled(1000)
	t := newTable("A built submission of one test, back to back. Blocks of 50 take turns.",
		"", "runs", "socket median", "fleet median", "added", "socket p99", "fleet p99")
	for _, kind := range brokerKinds() {
		if err := b.withBroker(ctx, kind, func(servers []*natstest.Server, c *fleet.Client) error {
			stop, err := b.startWorker(ctx, natstest.URLs(servers...), c)
			if err != nil {
				return err
			}
			defer stop()
			direct := &series{name: "socket", clients: 1, runs: runs, start: submitter(ctx, b.sandboxd, sumSubmission(1))}
			through := &series{name: "fleet", clients: 1, runs: runs, start: submitter(ctx, c, sumSubmission(1))}
			if err := b.interleave(ctx, []*series{direct, through}, 20, max(1, runs/50)); err != nil {
				return err
			}
			added := through.latency.median() - direct.latency.median()
			t.add(kind.name, fmt.Sprint(runs), ms(direct.latency.median()), ms(through.latency.median()), ms(added),
				ms(direct.latency.percentile(99)), ms(through.latency.percentile(99)))
			b.report.targets = append(b.report.targets,
				target{name: "latency added by a fleet, " + kind.name, format: ms, figure: added, reference: math.NaN()}.within(5, 2, " ms"))
			return nil
		}); err != nil {
			return err
		}
	}
	b.report.table(t)
	return nil
}

// startWorker runs the sandboxctl beside this program, and returns once it has calibrated.
func (b *bench) startWorker(ctx context.Context, url string, c *fleet.Client) (stop func(), err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	worker := exec.Command(filepath.Join(filepath.Dir(self), "sandboxctl"), "--socket", b.sandboxd.Socket(), "worker", "--nats", url)
	if err := worker.Start(); err != nil {
		return nil, err
	}
	stop = func() { _, _ = worker.Process.Signal(syscall.SIGTERM), worker.Wait() }
	if err := awaitWorkers(ctx, c, 1); err != nil {
		stop()
		return nil, err
	}
	return stop, nil
}

func awaitWorkers(ctx context.Context, c *fleet.Client, count int) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; ; time.Sleep(50 * time.Millisecond) {
		overview, err := c.Overview(ctx)
		if err != nil {
			return errors.Join(errors.New("the workers did not get ready"), err)
		}
		ready := 0
		for _, w := range overview.Workers {
			if w.State == fleet.WorkerReady && w.Calibration > 0 {
				ready++
			}
		}
		if ready == count {
			return nil
		}
	}
}
