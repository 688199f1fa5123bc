package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/selftest"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
	"github.com/sandboxd/sandboxd/sandboxd/internal/service"
	"github.com/sandboxd/sandboxd/sandboxd/internal/store"
	"github.com/sandboxd/sandboxd/sandboxd/internal/submissions"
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
	listener net.Listener
	queue    *queue.Queue
	cgroups  cgroups.Tree
	uids     *isolate.UIDs
	root     *rootfs.Root
	pool     *isolate.Pool
	enforced []string

	runner      *runner.Runner
	builder     *build.Builder
	submissions *submissions.Set
}

// open builds the parts and tests the host. Whatever it returns, close follows.
// The socket comes early, so that a second daemon stops before it makes a cgroup;
// a client that connects meanwhile waits until the self-test has passed.
func (d *daemon) open(ctx context.Context) error {
	d.queue = queue.New(queue.Config{Cores: d.cores, MaxWaiting: d.cfg.Queue.MaxWaiting})
	var err error
	if !d.activated {
		if d.listener, err = server.Listen(d.cfg.Socket, d.group); err != nil {
			return err
		}
	}
	d.closers = append(d.closers, d.closeListener)
	if d.store, err = store.Open(d.cfg.StateDir, store.Options{MaxFile: d.cfg.Files.MaxSize}); err != nil {
		return err
	}
	d.closers = append(d.closers, d.store.Close)
	if err := d.openBoxes(ctx); err != nil {
		return err
	}
	filter, _ := d.policies.Get(seccomp.Default) // It is built in.
	d.enforced, err = selftest.Run(ctx, d.pool, d.store, isolate.Kind{Root: d.root, Filter: filter})
	if err != nil {
		return err
	}
	return d.openJudging()
}

func (d *daemon) openBoxes(ctx context.Context) error {
	var err error
	if d.cgroups, err = cgroups.Open(ctx); err != nil {
		return err
	}
	d.closers = append(d.closers, d.cgroups.Close)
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
	d.pool, err = isolate.NewPool(isolate.Config{Cgroups: d.cgroups, UIDs: d.uids, Stock: d.cfg.Boxes.Ready, Log: d.log})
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
	var host unix.Utsname
	if err := unix.Uname(&host); err != nil {
		return fmt.Errorf("uname: %w", err)
	}
	fixed := api.HostStatus{
		Version:  buildVersion(),
		Kernel:   unix.ByteSliceToString(host.Release[:]),
		Cgroup:   string(d.cgroups.Version()),
		Enforced: d.enforced,
		Seccomp:  d.policies.Names(),
		MaxFile:  d.cfg.Files.MaxSize,
	}
	srv := server.New(server.Config{
		Runner:      currentRunner{d},
		Pipelines:   currentPipelines{d},
		Submissions: d.submissions,
		Languages:   d.builder.Languages,
		Store:       d.store,
		MaxFile:     d.cfg.Files.MaxSize,
		Status:      func() api.HostStatus { return d.status(fixed, asked.stop.Err() == nil) },
		Access:      server.Access{Group: d.group, IsBox: d.uids.Contains},
		Log:         d.log,
	})
	if d.group == nil {
		d.log.Info("only root can connect, because the group does not exist", "group", d.cfg.Group)
	}
	d.log.Info("ready", "socket", d.cfg.Socket, "version", fixed.Version, "cgroup", fixed.Cgroup, "cores", d.queue.Stats().Total)
	defer d.log.Info("stopped serving")
	return d.supervise(srv, asked)
}

// status adds the counts of the moment to what never changes.
func (d *daemon) status(status api.HostStatus, ready bool) api.HostStatus {
	cores, boxes := d.queue.Stats(), d.pool.Stats()
	dying, err := d.cgroups.Dying()
	if err != nil {
		d.log.Warn("cannot count dying cgroups", "error", err)
	}
	limits := d.current.Load().judge.Runner.Limits
	status.Ready, status.Defaults, status.Maximums = ready, limits.Default, limits.Max
	status.Cores = api.CoreStatus{Total: cores.Total, Busy: cores.Busy}
	status.Queue = api.QueueStatus{Waiting: cores.Waiting}
	status.Boxes = api.BoxStatus{Ready: boxes.Ready, Active: boxes.Active, LeasedUIDs: d.uids.Leased(), DyingCgroups: dying}
	return status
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
