// Command bench measures a private daemon through its socket.
//
//	make bench
//	sudo bin/bench -runs 500 -scenarios latency
//
// A scenario is a function of a bench, and a line in scenarios.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private"
)

type scenario struct {
	name, about string
	measure     func(context.Context, *bench) error
}

func scenarios() []scenario {
	return []scenario{
		{"latency", "an empty static C program, through the socket and by a bare spawn", measureLatency},
		{"judge", "100 trivial tests of a C++ submission that is built already, and 100 spawns in a row", measureJudge},
		{"idle", "memory of the idle daemon with its ready boxes", measureIdle},
		{"upload", "the daemon's memory while it stores a large file", measureUpload},
	}
}

// options holds the flags.
type options struct {
	runs   int
	upload api.Size
	daemon private.Options
}

// bench is what a scenario works with. Each gets a new daemon, so that its
// figures do not depend on the scenarios before it.
type bench struct {
	options
	client *client.Client
	pid    int
}

func main() {
	opts, chosen := options{upload: api.GiB}, scenarios()
	flag.IntVar(&opts.runs, "runs", 5000, "runs for each figure")
	flag.StringVar(&opts.daemon.Binary, "sandboxd", "", "the daemon's `executable` (default: beside this one)")
	flag.StringVar(&opts.daemon.Config, "config", "", "the daemon's configuration `file`")
	flag.Func("upload", "`size` of the upload (default 1GiB)", func(text string) (err error) {
		opts.upload, err = api.ParseSize(text)
		return err
	})
	flag.Func("scenarios", "comma-separated `names` among "+scenarioNames()+" (default all)", func(text string) (err error) {
		chosen, err = choose(text)
		return err
	})
	flag.Parse()
	if flag.NArg() > 0 || opts.runs < 1 || opts.upload < 1 {
		fmt.Fprintln(os.Stderr, "bench: -runs and -upload must be above zero, and there are no arguments but flags")
		os.Exit(2)
	}
	if err := run(opts, chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func scenarioNames() string {
	var names []string
	for _, s := range scenarios() {
		names = append(names, s.name)
	}
	return strings.Join(names, ", ")
}

func choose(names string) ([]scenario, error) {
	var chosen []scenario
	all := scenarios()
	for name := range strings.SplitSeq(names, ",") {
		i := slices.IndexFunc(all, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no scenario %q: there are %s", name, scenarioNames())
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

func run(opts options, chosen []scenario) error {
	if os.Geteuid() != 0 {
		return errors.New("starting a daemon needs root: run make bench, or sudo bin/bench")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for i, s := range chosen {
		if err := runScenario(ctx, opts, s, i == 0); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func runScenario(ctx context.Context, opts options, s scenario, first bool) (err error) {
	daemon, err := private.Start(ctx, opts.daemon)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, daemon.Stop()) }()
	c := client.New(daemon.Socket())
	defer c.Close()
	if first {
		status, err := c.Status(ctx)
		if err != nil {
			return err
		}
		fmt.Printf("sandboxd %s, Linux %s, cgroup %s, %d cores of %s, %d for runs\n",
			status.Version, status.Kernel, status.Cgroup, runtime.NumCPU(), cpuModel(), status.Cores.Total)
	}
	fmt.Printf("\n%s: %s\n", s.name, s.about)
	return s.measure(ctx, &bench{options: opts, client: c, pid: daemon.PID()})
}

// settle waits until the daemon has torn down its used boxes and replaced them.
func (b *bench) settle(ctx context.Context) (api.BoxStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for lastReady := -1; ; time.Sleep(10 * time.Millisecond) {
		status, err := b.client.Status(ctx)
		if err != nil {
			return api.BoxStatus{}, fmt.Errorf("wait for the daemon to be idle: %w", err)
		}
		if status.Boxes.Active == 0 && status.Boxes.Ready == lastReady {
			return status.Boxes, nil
		}
		lastReady = status.Boxes.Ready
	}
}
