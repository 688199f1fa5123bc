// Package monitortest runs a real monitor inside a test, which needs root.
package monitortest

import (
	"errors"
	"log/slog"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/loader"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/numbered"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/statedir"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/rpc"
)

// Start serves until the test ends. adjust, if set, may change the plan. A test that makes
// workspaces must begin its TestMain with container.Main.
func Start(t testing.TB, adjust func(*protocol.Plan)) *boxes.Monitor {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	if os.Geteuid() != 0 {
		t.Fatal("this test builds boxes and needs root: run make test")
	}
	cpus, err := queue.HostCores()
	must(err)
	plan := protocol.Plan{
		StateDir: t.TempDir(), Paths: rootfs.DefaultPaths(), Stock: 1, RunCPUs: cpus, Ceiling: boxes.Limits(config.Default().Limits.Max),
		Workspaces: protocol.WorkspacePlan{
			MaxCount: 8, AllowRoot: true, CPUs: cpus, Max: protocol.WorkspaceLimits{Memory: 1 << 30, Disk: 1 << 30, Inodes: 1 << 20, Processes: 256, CPUWeight: 100},
		},
	}
	plan.Policies, err = loader.CompilePolicies(nil)
	must(err)
	if adjust != nil {
		adjust(&plan)
	}
	state, err := statedir.Share(plan.StateDir, statedir.State(), protocol.ServerID)
	must(err)
	parts := monitor.Parts{Numbered: numbered.Open, Workspaces: container.NewHost}
	m, err := monitor.Open(t.Context(), plan, statedir.Trees{State: state, User: protocol.ServerID}, parts, slog.Default())
	must(err)
	ours, file, err := wire.Pair(unix.SOCK_STREAM)
	must(err)
	theirs, err := wire.Open(file)
	must(err)
	served := make(chan error, 1)
	go func() { served <- m.Serve(theirs) }()
	t.Cleanup(func() { must(errors.Join(ours.Close(), <-served, m.Close(), state.Close())) })
	return &boxes.Monitor{Client: rpc.NewClient(ours, func() {})}
}
