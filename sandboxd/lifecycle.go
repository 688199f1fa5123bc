package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
)

const (
	statusServing = "Serving"
	// teardownAllowance is what the daemon asks of systemd on top of the drain.
	teardownAllowance = 30 * time.Second
)

// signals is what the operator has asked for.
type signals struct {
	// stop ends with the first SIGTERM or SIGINT, and stopNow with the second.
	stop, stopNow context.Context
	reload        <-chan os.Signal
}

// watchSignals takes over the signals for the rest of the process's life.
func watchSignals() signals {
	stops, reloads := make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGTERM, syscall.SIGINT)
	signal.Notify(reloads, syscall.SIGHUP)
	// Without this, a log line to a reader that has gone would end the daemon.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	stop, first := context.WithCancel(context.Background())
	stopNow, second := context.WithCancel(context.Background())
	go func() {
		<-stops
		first()
		<-stops
		second()
	}()
	return signals{stop: stop, stopNow: stopNow, reload: reloads}
}

// supervise serves, and reloads when asked, until it is told to stop and has drained.
func (d *daemon) supervise(srv *server.Server, asked signals) error {
	serving, endServing := context.WithCancel(context.Background())
	defer endServing()
	served := make(chan error, 1)
	go func() { served <- srv.Serve(serving, d.listener) }()
	d.manager.Ready(statusServing)

	var draining atomic.Bool
	go d.manager.Watchdog(serving, func(ctx context.Context) error {
		if draining.Load() {
			return nil // The stop has a time-out of its own, and the socket may be given up.
		}
		return server.Probe(ctx, d.cfg.Socket)
	})
	for {
		select {
		case err := <-served:
			return err
		case <-asked.reload:
			d.reload()
		case <-asked.stop.Done():
			draining.Store(true)
			d.drain(asked.stopNow, srv)
			endServing()
			return <-served
		}
	}
}

// drain lets running work finish, until the time-out or the end of ctx.
func (d *daemon) drain(ctx context.Context, srv *server.Server) {
	timeout := d.current.Load().cfg.Service.DrainTimeout
	if d.activated {
		// New clients then wait in systemd's socket for the next daemon.
		if err := d.closeListener(); err != nil {
			d.log.Warn("cannot give up the socket", "error", err)
		}
	}
	d.log.Info("stopping; a second signal cancels running work", "drain_timeout", timeout)
	d.manager.Stopping(fmt.Sprintf("Stopping: running work has %v to finish", timeout), timeout+teardownAllowance)

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var parts sync.WaitGroup
	parts.Go(func() { srv.Drain(ctx) })
	parts.Go(func() { d.submissions.Drain(ctx) })
	// A shell would use up the whole time-out, and the work that drains may need what workspaces hold.
	parts.Go(d.workspaces.Close)
	parts.Wait()
	if ctx.Err() != nil {
		d.log.Warn("cancelling the work that is still running")
	}
}
