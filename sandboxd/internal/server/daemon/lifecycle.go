package daemon

import (
	"context"
	"fmt"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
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
	reload        <-chan protocol.Signal
}

// watchSignals hears of signals from the monitor. The server's own are ignored, or one that
// is sent to both processes would count twice.
func watchSignals(monitor *boxes.Monitor) signals {
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	stop, first := context.WithCancel(context.Background())
	stopNow, second := context.WithCancel(context.Background())
	// It keeps the newest reload, so that a start that is slow cannot hold up a stop.
	reloads := make(chan protocol.Signal, 1)
	go func() {
		defer first()
		defer second()
		for {
			switch asked, err := boxes.Ask(monitor, protocol.AwaitSignal{}); {
			case err != nil || asked.Stop && stop.Err() != nil:
				return
			case asked.Stop:
				first()
			default:
				select {
				case <-reloads:
				default:
				}
				reloads <- asked
			}
		}
	}()
	return signals{stop: stop, stopNow: stopNow, reload: reloads}
}

// notify tells systemd, by way of the monitor. If that has gone, so has the daemon.
func (d *daemon) notify(n protocol.Notify) { _, _ = boxes.Ask(d.monitor, n) }

// supervise serves, and reloads when asked, until it is told to stop and has drained.
func (d *daemon) supervise(srv *server.Server, asked signals) error {
	serving, endServing := context.WithCancel(context.Background())
	defer endServing()
	served := make(chan error, 1)
	go func() { served <- srv.Serve(serving, d.listener) }()
	d.notify(protocol.Notify{Ready: true, Status: statusServing})
	for {
		select {
		case err := <-served:
			return err
		case loaded := <-asked.reload:
			d.reload(loaded)
		case <-asked.stop.Done():
			d.drain(asked.stopNow, srv)
			endServing()
			return <-served
		}
	}
}

// drain lets running work finish, until the time-out or the end of ctx.
func (d *daemon) drain(ctx context.Context, srv *server.Server) {
	timeout := d.current.Load().cfg.Service.DrainTimeout
	if d.started.Activated {
		// New clients then wait in systemd's socket for the next daemon.
		if err := d.closeListener(); err != nil {
			d.log.Warn("cannot give up the socket", "error", err)
		}
	}
	d.log.Info("stopping; a second signal cancels running work", "drain_timeout", timeout)
	d.notify(protocol.Notify{Status: fmt.Sprintf("Stopping: running work has %v to finish", timeout), StopWithin: timeout + teardownAllowance})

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
