package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/service"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/selftest"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server/metrics"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/image"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/retention"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
	"github.com/sandboxd/sandboxd/seccomp"
)

// daemon owns every long-lived part, and closes them in reverse order.
type daemon struct {
	// settings are those of the start. What a reload can change is read from current.
	settings
	current atomic.Pointer[generation]
	opts    options
	level   slog.LevelVar
	log     *slog.Logger
	manager service.Manager
	// activated says that the socket is systemd's.
	activated bool
	closers   []func() error

	store    *store.Store
	images   *image.Store
	records  *records.DB
	listener net.Listener
	metrics  *metrics.Metrics
	queue    *queue.Queue
	cgroups  cgroups.Tree
	uids     *isolate.UIDs
	root     *rootfs.Root
	pool     *isolate.Pool
	numbered *boxes.Set
	enforced []string

	runner      *runner.Runner
	builder     *build.Builder
	submissions *submissions.Set
	keeper      *retention.Keeper
	workspaces  *workspace.Registry
}

// open builds the parts and tests the host. Whatever it returns, close follows.
// The socket comes early, so that a second daemon stops before it makes a cgroup;
// a client that connects meanwhile waits until the self-test has passed.
func (d *daemon) open(ctx context.Context) error {
	// First, so that a newer daemon's state directory is left as it is.
	if err := records.Check(d.cfg.StateDir); err != nil {
		return err
	}
	d.metrics = metrics.New()
	scheduling := d.capacity.queueConfig(d.cfg)
	scheduling.OnWait = d.metrics.Wait
	d.queue = queue.New(scheduling)
	var err error
	if !d.activated {
		if d.listener, err = server.Listen(d.cfg.Socket, d.group); err != nil {
			return err
		}
	}
	d.closers = append(d.closers, d.closeListener)
	if d.store, err = store.Open(d.cfg.StateDir, store.Options{MaxFile: d.cfg.Files.MaxSize, Log: d.log}); err != nil {
		return err
	}
	d.closers = append(d.closers, d.store.Close)
	if err := d.openRecords(); err != nil {
		return err
	}
	if err := d.openImages(); err != nil {
		return err
	}
	if err := d.openBoxes(ctx); err != nil {
		return err
	}
	d.openNumbered()
	filter, _ := d.policies.Get(seccomp.Default) // It is built in.
	d.enforced, err = selftest.Run(ctx, d.pool, d.store, isolate.Kind{Root: d.root, Filter: filter})
	if err != nil {
		return err
	}
	if err := d.openJudging(); err != nil {
		return err
	}
	d.openWorkspaces()
	return nil
}

func (d *daemon) openBoxes(ctx context.Context) error {
	var err error
	if d.cgroups, err = cgroups.Open(ctx); err != nil {
		return err
	}
	d.closers = append(d.closers, d.cgroups.Close)
	// Before the template starts, so that it and every init inherit the mask.
	if err := queue.Confine(d.capacity.Daemon); err != nil {
		return err
	}
	d.uids, err = isolate.OpenUIDs(isolate.UIDConfig{First: uint32(d.cfg.Boxes.FirstUID), Count: uint32(d.cfg.Boxes.UIDCount)})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, d.uids.Close)

	// The state directory and the socket exist by now, and can be hidden.
	d.root, err = rootfs.New(d.boxView(d.opts.toolchainCache))
	if err != nil {
		return err
	}
	d.closers = append(d.closers, d.root.Close)
	d.pool, err = isolate.NewPool(isolate.Config{Cgroups: d.cgroups, UIDs: d.uids, Stock: d.cfg.Boxes.Ready, Log: d.log, Observe: d.metrics.Phase})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, d.pool.Close)
	for _, name := range d.policies.Names() {
		filter, _ := d.policies.Get(name)
		if err := d.pool.Keep(isolate.Kind{Root: d.root, Filter: filter}); err != nil {
			return err
		}
	}
	return nil
}

func (d *daemon) serve(asked signals) error {
	status, err := d.statusSource(func() bool { return asked.stop.Err() == nil })
	if err != nil {
		return err
	}
	srv := server.New(server.Config{
		Runner:         currentRunner{d},
		Executions:     currentExecutions{d},
		Pipelines:      currentPipelines{d},
		Submissions:    d.submissions,
		Keeper:         d.keeper,
		Languages:      d.builder.Languages,
		ImageLanguages: d.builder.ImageLanguages,
		Store:          d.store,
		Images:         d.images,
		Boxes:          d.numbered,
		Workspaces:     d.workspaces,
		MaxFile:        d.cfg.Files.MaxSize,
		Status:         status,
		Metrics:        d.metricsHandler(status),
		OnRefusal:      d.metrics.Refusal,
		Access: server.Access{
			Group: d.group, Operators: d.operators, IsBox: d.uids.Contains, Separate: d.cfg.Access.SeparateCallers, Admins: d.admins,
			Networks: func() []server.Grant { return d.current.Load().grants },
		},
		Log: d.log,
	})
	if d.group == nil {
		d.log.Info("only root can connect, because the group does not exist", "group", d.cfg.Group)
	}
	d.log.Info("ready", "socket", d.cfg.Socket, "version", buildVersion(), "cgroup", d.cgroups.Version(), "cores", d.queue.Stats().Total)
	defer d.log.Info("stopped serving")
	return d.supervise(srv, asked)
}

// closeListener stops listening, unless that has been done. It removes a socket of our own.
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
