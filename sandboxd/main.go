// Command sandboxd runs untrusted programs in boxes, for clients of a Unix socket.
//
//	sandboxd [--socket PATH] [--state-dir DIR] [--config FILE]
//
// It runs as root and serves until SIGTERM or SIGINT; SIGHUP reloads the
// configuration. docs/reference/api.md describes the API, and docs/how-to/operate.md the life cycle.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/pflag"

	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/service"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/container"
)

// version may be set by the linker.
var version string

const (
	exitFailure = 1
	exitUsage   = 2
)

type options struct {
	socket, stateDir, config, toolchainCache string
	drainTimeout                             time.Duration
	version, checkConfig, printDefaultConfig bool
}

func main() {
	container.Main()
	opts, err := parseFlags(os.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
	case err != nil:
		fmt.Fprintf(os.Stderr, "sandboxd: %v (see sandboxd --help)\n", err)
		os.Exit(exitUsage)
	case opts.version:
		fmt.Println("sandboxd", buildVersion())
	case opts.printDefaultConfig:
		_, err = os.Stdout.WriteString(config.DefaultFile())
		exitOn(err)
	case opts.checkConfig:
		exitOn(checkConfig(opts))
	default:
		exitOn(run(opts))
	}
}

func exitOn(err error) {
	if err != nil {
		service.PrintFailure("sandboxd: " + err.Error())
		os.Exit(exitFailure)
	}
}

func parseFlags(args []string) (options, error) {
	var opts options
	defaults := config.Default()
	flags := pflag.NewFlagSet("sandboxd", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVar(&opts.socket, "socket", "", "listen on the Unix socket at `PATH` (default "+defaults.Socket+")")
	flags.StringVar(&opts.stateDir, "state-dir", "", "keep stored files in `DIR` (default "+defaults.StateDir+")")
	flags.StringVar(&opts.config, "config", "", "read settings from `FILE` (default "+config.DefaultPath+", if it exists)")
	flags.StringVar(&opts.toolchainCache, "toolchain-cache", "",
		"keep toolchains' versions and warm caches in `DIR`, which daemons can share (default: in the state directory)")
	flags.DurationVar(&opts.drainTimeout, "drain-timeout", 0,
		"give running work `DURATION` to finish when told to stop (default "+defaults.Service.DrainTimeout.String()+")")
	flags.BoolVar(&opts.checkConfig, "check-config", false, "check the settings and the files that they name, and exit; needs no root")
	flags.BoolVar(&opts.printDefaultConfig, "print-default-config", false, "print a commented configuration file and exit")
	flags.BoolVar(&opts.version, "version", false, "print the version and exit")
	flags.Usage = func() {
		fmt.Print("Usage: sandboxd [flags]\n\nRuns untrusted programs for clients of a Unix socket, until SIGTERM. Needs root.\n",
			"SIGHUP reloads the configuration.\n\n",
			flags.FlagUsages())
	}
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if err == nil && flags.Changed("drain-timeout") && (opts.drainTimeout <= 0 || opts.drainTimeout > config.MaxDrainTimeout) {
		err = fmt.Errorf("--drain-timeout must be more than zero and at most %v", config.MaxDrainTimeout)
	}
	// An unset shell variable must not send a private daemon to the system's paths.
	flags.Visit(func(flag *pflag.Flag) {
		if err == nil && flag.Value.String() == "" {
			err = fmt.Errorf("--%s must not be empty", flag.Name)
		}
	})
	return opts, err
}

func run(opts options) error {
	if uid := os.Geteuid(); uid != 0 {
		return fmt.Errorf("must run as root to make namespaces and cgroups, but runs as uid %d; start it with sudo", uid)
	}
	asked := watchSignals()
	d := &daemon{opts: opts}
	d.log = service.NewLogger(&d.level)
	d.manager = service.Manager{Log: d.log}
	err := d.start(asked.stop)
	if err == nil {
		err = d.serve(asked)
	} else if asked.stop.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil // Told to stop while starting.
	}
	if err = errors.Join(err, d.close()); err != nil {
		d.manager.Status("Failed: " + err.Error())
	}
	return err
}

// start takes over systemd's socket if there is one, reads the settings and opens the parts.
func (d *daemon) start(ctx context.Context) (err error) {
	d.manager.Status("Testing the host and recovering submissions")
	if d.listener, err = service.Inherited(); err != nil {
		return err
	}
	if d.activated = d.listener != nil; d.activated {
		d.opts.socket = d.listener.Addr().String()
	}
	if d.settings, err = loadSettings(d.opts); err != nil {
		return err
	}
	d.level.Set(d.cfg.LogLevel)
	return d.open(ctx)
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
