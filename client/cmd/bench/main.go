// Command bench measures a private daemon through its socket, beside a bare spawn
// and other sandboxes, and holds the figures against the project's targets.
//
//	make bench
//	sudo bin/bench -runs 500 -scenarios latency
//	BENCH_BWRAP=bwrap make bench BENCHFLAGS='-markdown tables.md -chart chart.svg'
//
// A peer takes part when the environment names it:
//
//	BENCH_GO_JUDGE  the loopback host:port of a go-judge started with -silent -release
//	                and, to hold the output of the io scenario, -tmp-fs-param size=512m
//	BENCH_ISOLATE   isolate's binary; boxes 990 to 993 are overwritten
//	BENCH_NSJAIL    nsjail's binary; on cgroup v1, memory and pids each need a cgroup NSJAIL
//	BENCH_BWRAP     bubblewrap's binary
//	BENCH_RUNC      runc's binary, for the workspace scenario
//
// A missed target does not change the exit status. A program that ends wrongly does.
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

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private"
)

const defaultRuns = 5000

type scenario struct {
	name, about string
	measure     func(context.Context, *bench) error
}

func scenarios() []scenario {
	return []scenario{
		{"cpp", "A new C++ source with 30 small tests, from sending it to the verdict", measureCpp},
		{"java", "The same in Java", measureJava},
		{"burst", "Many new C++ sources at once", measureBurst},
		{"latency", "An empty static C program, back to back", measureLatency},
		{"image", "The same program in an image and on the host's root", measureImage},
		{"judge", "100 trivial tests of a C++ submission that is built already", measureJudge},
		{"limit", "A busy loop that is stopped at its CPU limit", measureLimit},
		{"steady", "A 200 ms job, alone and with 100 requests in flight", measureSteady},
		{"interactive", "Round trips between a solution and an interactor", measureInteractive},
		{"io", "A program that copies 200 MiB from its input to its output", measureIO},
		{"flat", "sandboxd's cost per run at ten times the tests, the queue depth and the stored files", measureFlat},
		{"workspace", "Making workspaces, and forking one that runs", measureWorkspaces},
		{"class", "A class of workspaces: their memory, forks that share files, and CPU shares", measureClass},
		{"fleet", "What a submission through NATS and a worker takes more than one through the socket", measureFleet},
		{"ceiling", "The submissions that a broker can pass in a second", measureCeiling},
		{"idle", "Memory of the idle daemon with its ready boxes", measureIdle},
		{"upload", "The daemon's memory while it stores a large file", measureUpload},
	}
}

// options holds the flags and the environment.
type options struct {
	peers
	runs            int
	upload          api.Size
	daemon          private.Options
	markdown, chart string
	// baseline is the executable of another sandboxd to compare with, if there is one.
	baseline string
	// sources is the folder of the burst scenario's solutions, if there is one.
	sources string
}

func main() {
	opts, chosen := options{upload: api.GiB}, scenarios()
	flag.IntVar(&opts.runs, "runs", defaultRuns, "runs for each latency figure; the other scenarios repeat in proportion")
	flag.StringVar(&opts.daemon.Binary, "sandboxd", "", "the daemon's `executable` (default: beside this one)")
	flag.StringVar(&opts.baseline, "baseline", "", "another sandboxd `executable`, to take turns with in the java and latency scenarios")
	flag.StringVar(&opts.sources, "sources", "", "a `folder` of NAME.cpp, NAME.in and NAME.ans for the burst scenario")
	flag.StringVar(&opts.daemon.Config, "config", "", "the daemon's configuration `file`")
	flag.StringVar(&opts.markdown, "markdown", "", "write the tables to this `file`")
	flag.StringVar(&opts.chart, "chart", "", "write an SVG chart of the cpp, java and latency scenarios to this `file`")
	flag.Func("upload", "`size` of the upload (default 1GiB)", func(text string) (err error) {
		opts.upload, err = api.ParseSize(text)
		return err
	})
	flag.Func("scenarios", "comma-separated `names` among "+scenarioNames()+" (default all)", func(text string) (err error) {
		chosen, err = choose(text)
		return err
	})
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Peers: BENCH_GO_JUDGE (a loopback host:port), BENCH_ISOLATE, BENCH_NSJAIL, BENCH_BWRAP, BENCH_RUNC (binaries). Flags:")
		flag.PrintDefaults()
	}
	flag.Parse()
	var err error
	opts.peers, err = findPeers(os.Getenv)
	if flag.NArg() > 0 || opts.runs < 1 || opts.upload < 1 {
		err = errors.New("-runs and -upload must be above zero, and there are no arguments but flags")
	}
	if opts.chart != "" && !slices.ContainsFunc(chosen, func(s scenario) bool { return slices.Contains([]string{"cpp", "java", "latency"}, s.name) }) {
		err = errors.New("-chart needs the cpp, java or latency scenario")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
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

func run(opts options, chosen []scenario) (err error) {
	if os.Geteuid() != 0 {
		return errors.New("starting a daemon needs root: run make bench, or sudo bin/bench")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// With this folder, a daemon makes each warm cache when it is first needed, and not beside a timed run.
	if opts.daemon.ToolchainCache, err = os.MkdirTemp("", "sandboxd-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(opts.daemon.ToolchainCache)) }()
	r := &report{out: os.Stdout}
	if err := withBench(ctx, opts, r, describe); err != nil {
		return err
	}
	for _, s := range chosen {
		r.heading(s.name, s.about)
		if err := withBench(ctx, opts, r, s.measure); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if len(r.targets) > 0 {
		r.heading("targets", "Every protection on, each box used once, through the socket")
		r.table(targetTable(r.targets))
	}
	if opts.markdown != "" {
		err = os.WriteFile(opts.markdown, []byte(r.markdown.String()), 0o644)
	}
	if opts.chart != "" {
		err = errors.Join(err, os.WriteFile(opts.chart, chart(r.panels), 0o644))
	}
	return err
}

// describe says how and where the figures were taken.
func describe(ctx context.Context, b *bench) error {
	status, err := b.sandboxd.Status(ctx)
	if err != nil {
		return err
	}
	host := fmt.Sprintf("sandboxd %s, Linux %s, cgroup %s, %d cores of %s, %d for runs.\n",
		status.Version, status.Kernel, status.Cgroup, runtime.NumCPU(), cpuModel(), status.Cores.Total)
	command := strings.Join(slices.Concat(b.settings, os.Args), " ")
	b.report.print(host, host+"\n```sh\n"+command+"\n```\n")
	return nil
}
