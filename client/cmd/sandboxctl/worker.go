package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/cli/calibration"
	"github.com/sandboxd/sandboxd/client/internal/fleet/broker"
	"github.com/sandboxd/sandboxd/client/internal/fleet/worker"
)

const (
	defaultDrainTimeout = time.Minute
	// maxReplicas is JetStream's.
	maxReplicas = 5
	// leaveTime is what a worker may need after its drain, to hand jobs back and say goodbye.
	leaveTime = 15 * time.Second
)

type workerOptions struct {
	name         string
	drainTimeout time.Duration
	replicas     int
	verbose      bool
}

func newWorkerCommand(a *app) *cobra.Command {
	var opts workerOptions
	cmd := &cobra.Command{
		Use:   "worker --nats URL [flags]",
		Short: "Judge a fleet's submissions on this host's daemon",
		Long: `Judge a fleet's submissions on this host's daemon, until a signal ends it.

The worker needs no privilege but the daemon's socket, and waits for a daemon or a
NATS server that is away. On SIGTERM or SIGINT it takes no more work, finishes what
it has, and exits with 0. A second signal ends it at once.

A user and password, or a token, come from the URL or from NATS_USER,
NATS_PASSWORD and NATS_TOKEN.`,
		Example: "  sandboxctl worker --nats tls://n1:4222,tls://n2:4222,tls://n3:4222 --creds worker.creds",
		Args:    cobra.NoArgs,
	}
	cmd.Run = a.action(func(ctx context.Context, _ []string) (err error) {
		if !cmd.Flags().Changed("nats") {
			if a.nats.url = os.Getenv("NATS_URL"); a.nats.url == "" {
				return inputErrorf("name the fleet's NATS servers with --nats or NATS_URL")
			}
		}
		if !cmd.Flags().Changed("name") {
			if opts.name, err = os.Hostname(); err != nil {
				return err
			}
		}
		if err := opts.check(); err != nil {
			return inputError{err}
		}
		return a.work(ctx, opts)
	})
	f := cmd.Flags()
	f.SortFlags = false
	a.nats.add(cmd, "the fleet's NATS servers, as a `URL` or several with commas (default $NATS_URL)")
	f.StringVar(&opts.name, "name", "", "what results and status call this `host` (default: its host name)")
	f.DurationVar(&opts.drainTimeout, "drain-timeout", defaultDrainTimeout, "how long jobs may go on after a signal, before other hosts get them")
	f.IntVar(&opts.replicas, "replicas", 0, "the `count` of servers that hold a new fleet's data (default 3 in a cluster, or 1)")
	f.BoolVar(&opts.verbose, "verbose", false, "log debug messages too")
	return cmd
}

func (o workerOptions) check() error {
	switch {
	case !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`).MatchString(o.name):
		return fmt.Errorf("%.80q cannot name a host: give --name 1 to 64 letters, digits, '.', '_' and '-', starting with a letter or digit", o.name)
	case o.drainTimeout < 0:
		return errors.New("--drain-timeout is negative")
	case o.replicas < 0 || o.replicas > maxReplicas:
		return fmt.Errorf("--replicas is %d; want 1 to %d", o.replicas, maxReplicas)
	}
	return nil
}

func (a *app) work(ctx context.Context, opts workerOptions) error {
	options, err := a.nats.options()
	if err != nil {
		return err
	}
	// Not connect: a private daemon would need root, and have none of the host's settings.
	socket, err := filepath.Abs(cmp.Or(a.socket, os.Getenv(client.SocketEnv), a.defaultSocket))
	if err != nil {
		return err
	}
	c := client.New(socket, worker.DaemonOptions()...)
	defer c.Close()
	level := slog.LevelInfo
	if opts.verbose {
		level = slog.LevelDebug
	}
	log := slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level}))

	a.outlivesSignal = true
	stopping := sync.OnceFunc(func() {
		tellSystemd(log, fmt.Sprintf("%s\nEXTEND_TIMEOUT_USEC=%d\nSTATUS=Draining", daemon.SdNotifyStopping, (opts.drainTimeout+leaveTime).Microseconds()))
	})
	defer stopping()
	context.AfterFunc(ctx, stopping)
	b, err := awaitBroker(ctx, log, broker.Config{URL: a.nats.url, Options: options, Replicas: opts.replicas})
	if b == nil {
		return err
	}
	defer b.Close()
	return worker.Run(ctx, worker.Config{
		Broker: b, Daemon: c, Host: opts.name, ID: worker.NewID(opts.name, socket), DrainTimeout: opts.drainTimeout, Log: log,
		Calibrate: func(ctx context.Context) (time.Duration, error) { return calibration.Measure(ctx, c, "/proc/self/exe") },
		Ready: func() {
			log.Info("the worker is ready", "host", opts.name, "socket", socket, "nats", broker.Redact(a.nats.url))
			tellSystemd(log, daemon.SdNotifyReady+"\nSTATUS=In the fleet as "+opts.name)
		},
	})
}

// tellSystemd does nothing outside a unit.
func tellSystemd(log *slog.Logger, state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		log.Warn("cannot notify systemd", "error", err)
	}
}
