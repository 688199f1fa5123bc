// Command sandboxd runs untrusted programs in boxes, for clients of a Unix socket.
//
//	sandboxd [--socket PATH] [--state-dir DIR] [--config FILE]
//
// It runs as root and serves until SIGTERM or SIGINT. docs/api.md describes the API.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

// version may be set by the linker.
var version string

const (
	exitFailure = 1
	exitUsage   = 2
)

type options struct {
	socket, stateDir, config, toolchainCache string
	version                                  bool
}

func main() {
	opts, err := parseFlags(os.Args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
	case err != nil:
		fmt.Fprintf(os.Stderr, "sandboxd: %v (see sandboxd --help)\n", err)
		os.Exit(exitUsage)
	case opts.version:
		fmt.Println("sandboxd", buildVersion())
	default:
		if err := run(opts); err != nil {
			fmt.Fprintln(os.Stderr, "sandboxd:", err)
			os.Exit(exitFailure)
		}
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
	flags.BoolVar(&opts.version, "version", false, "print the version and exit")
	flags.Usage = func() {
		fmt.Print("Usage: sandboxd [flags]\n\nRuns untrusted programs for clients of a Unix socket, until SIGTERM. Needs root.\n\n",
			flags.FlagUsages())
	}
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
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
	configPath := cmp.Or(opts.config, config.DefaultPath)
	cfg, err := config.Load(configPath, opts.config != "")
	if err != nil {
		return err
	}
	cfg.Socket, cfg.StateDir = cmp.Or(opts.socket, cfg.Socket), cmp.Or(opts.stateDir, cfg.StateDir)
	for _, path := range []*string{&cfg.Socket, &cfg.StateDir, &configPath} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	// Without this, a log line to a reader that has gone would end the daemon.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: cfg.LogLevel}))
	d := &daemon{cfg: cfg, configPath: configPath, toolchainCache: opts.toolchainCache, log: log}
	if err = d.open(ctx); err == nil {
		err = d.serve(ctx)
	} else if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil // Told to stop while starting.
	}
	return errors.Join(err, d.close())
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
