// Package daemon is the server process: it opens the parts, serves the API, and reloads and
// stops when the monitor says so.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/numbered"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/rpc"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server/journal"

	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/selftest"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server/metrics"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/backup"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/image"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/retention"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// stateDir is the working directory, since the server may be unable to reach it by its path.
const stateDir = "."

// daemon owns every long-lived part, and closes them in reverse order.
type daemon struct {
	// Settings are those of the start. What a reload can change is read from current.
	Settings
	current atomic.Pointer[generation]
	started protocol.Started
	version string
	level   slog.LevelVar
	log     *slog.Logger
	closers []func() error

	monitor  *boxes.Monitor
	store    *store.Store
	images   *image.Store
	records  *records.DB
	listener net.Listener
	metrics  *metrics.Metrics
	queue    *queue.Queue
	enforced []string

	// runner and builder are those of the start. They serve what needs no box and no language.
	runner      *runner.Runner
	builder     *build.Builder
	submissions *submissions.Set
	keeper      *retention.Keeper
	workspaces  *workspace.Registry
}

// Run serves until the monitor says to stop. Before it reads anything, it calls confine
// with the directories that it writes to, which may be nil.
func Run(client *rpc.Client, confine func(writable ...*os.File) error, version string) (err error) {
	d := &daemon{version: version, metrics: metrics.New()}
	d.log = journal.NewLogger(&d.level)
	d.monitor = &boxes.Monitor{Client: client, OnPhase: d.metrics.Phase}
	if d.started, err = boxes.Ask(d.monitor, protocol.Start{}); err != nil {
		return err
	}
	asked := watchSignals(d.monitor)
	if err = cmp.Or(d.started.StateDir.Chdir(), confine(d.started.StateDir, d.started.ToolchainCache)); err == nil {
		err = asked.bound(func() error { return d.run(asked) }, d.drainTimeout)
	}
	if err != nil {
		d.notify(protocol.Notify{Status: "Failed: " + err.Error()})
	}
	return err
}

func (d *daemon) run(asked signals) error {
	err := d.open(asked.stop)
	if err == nil {
		err = d.serve(asked)
	} else if asked.stop.Err() != nil && errors.Is(err, context.Canceled) {
		err = nil // Told to stop while starting.
	}
	return errors.Join(err, d.close())
}

// open builds the parts and tests the host. Whatever it returns, close follows.
func (d *daemon) open(ctx context.Context) (err error) {
	if d.Settings, err = decodeSettings(d.started.Settings); err != nil {
		return err
	}
	d.level.Set(d.Config.LogLevel)
	if d.listener, err = net.FileListener(d.started.Listener); err != nil {
		return err
	}
	d.closers = append(d.closers, d.closeListener)
	helper.CloseAll(d.started.Listener)
	scheduling := d.Capacity.queueConfig(d.Config)
	scheduling.OnWait = d.metrics.Wait
	d.queue = queue.New(scheduling)
	if len(d.Capacity.Daemon) == 1 {
		runtime.GOMAXPROCS(2) // With one, a goroutine in a slow system call would hold up all the others.
	}
	if err := d.openState(); err != nil {
		return fmt.Errorf("state directory %s: %w", d.Config.StateDir, err)
	}
	if d.enforced, err = selftest.Run(ctx, d.monitor, d.store); err != nil {
		return err
	}
	if err := d.openJudging(); err != nil {
		return err
	}
	return d.openWorkspaces()
}

func (d *daemon) openState() (err error) {
	if err := backup.CheckRestore(stateDir, d.log); err != nil {
		return err
	}
	// Early, so that what a newer daemon has stored is left as it is.
	if err := records.Check(stateDir); err != nil {
		return err
	}
	// The store's lock shuts other daemons out.
	if d.store, err = store.Open(stateDir, store.Options{MaxFile: d.Config.Files.MaxSize, Log: d.log}); err != nil {
		return err
	}
	d.closers = append(d.closers, d.store.Close)
	if d.records, err = records.Open(stateDir); err != nil {
		return err
	}
	d.closers = append(d.closers, d.records.Close)
	d.records.SetScratch(d.store)
	return d.openImages()
}

func (d *daemon) serve(asked signals) error {
	status, err := d.statusSource(func() bool { return asked.stop.Err() == nil && d.records.Intact() })
	if err != nil {
		return err
	}
	builds := currentBuilder{d.builder, d}
	srv := server.New(server.Config{
		Runner:         currentRunner{d},
		Executions:     currentExecutions{d},
		Pipelines:      currentPipelines{d},
		Submissions:    d.submissions,
		Keeper:         d.keeper,
		Backup:         d.backupSource().Write,
		Languages:      builds.Languages,
		ImageLanguages: builds.ImageLanguages,
		Definition:     builds.Definition,
		Store:          d.store,
		Images:         d.images,
		Boxes: &numbered.Set{
			Isolate: d.Config.Isolate, Monitor: d.monitor, Queue: d.queue,
			Max: func() api.Limits { return d.current.Load().judge.Runner.Limits.Max },
		},
		Workspaces: d.workspaces,
		MaxFile:    d.Config.Files.MaxSize,
		Status:     status,
		Metrics:    d.metricsHandler(status),
		OnRefusal:  d.metrics.Refusal,
		Access: server.Access{
			Group: d.Group, Operators: d.Operators, Separate: d.Config.Access.SeparateCallers, Admins: d.Admins,
			IsBox:    func(uid uint32) bool { return uid-d.started.FirstUID < d.started.UIDCount },
			Networks: func() []server.Grant { return d.current.Load().grants },
		},
		Log: d.log,
	})
	if d.Group == nil {
		d.log.Info("only root can connect, because the group does not exist", "group", d.Config.Group)
	}
	d.log.Info("ready", "socket", d.Config.Socket, "version", d.version, "cgroup", d.started.Cgroup, "cores", d.queue.Stats().Total)
	defer d.log.Info("stopped serving")
	return d.supervise(srv, asked)
}

// closeListener stops listening, unless that has been done.
func (d *daemon) closeListener() error {
	if err := d.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (d *daemon) close() error {
	var errs []error
	for _, closePart := range slices.Backward(d.closers) {
		errs = append(errs, closePart())
	}
	return errors.Join(errs...)
}
