// Package monitor is the part of the daemon that runs as root. It builds boxes for the
// server process, and trusts nothing that the server sends. table.go lists every request.
//
//	m, err := monitor.Open(ctx, plan, trees, parts, log)
//	defer m.Close()
//	err = m.Serve(socket)
//
// Run does that for the real daemon, and also starts the server and deals with systemd.
package monitor

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/statedir"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// Timings travel with a run's reply once there are batchTimings. maxTimings bounds
// what is kept for a server that does not ask.
const batchTimings, maxTimings = 256, 4096

// Monitor holds what boxes are made of. The exported fields are for the optional parts.
type Monitor struct {
	Cgroups cgroups.Tree
	UIDs    *isolate.UIDs
	Pool    *isolate.Pool
	Handles Handles
	Log     *slog.Logger

	plan       atomic.Pointer[protocol.Plan]
	trees      statedir.Trees
	images     images
	numbered   Numbered
	workspaces Workspaces
	service    *service
	closers    []func() error

	mu      sync.Mutex
	timings []protocol.Timing
}

// Parts make the optional parts. They are handed in, so that this package does not import them.
type Parts struct {
	Numbered   func(*Monitor) Numbered
	Workspaces func(*Monitor) Workspaces
}

// Open makes the first setup. The caller keeps the state directory open until Close.
func Open(ctx context.Context, plan protocol.Plan, trees statedir.Trees, parts Parts, log *slog.Logger) (*Monitor, error) {
	m := &Monitor{Log: log, trees: trees, images: images{mounted: map[string]*image{}, stocked: map[isolate.Kind]*Setup{}}}
	m.plan.Store(&plan)
	if err := m.open(ctx, &plan); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	// Before the first run, so that each numbered box finds its UID free.
	if parts.Numbered != nil && plan.Numbered.MaxBoxes > 0 {
		m.numbered = parts.Numbered(m)
		m.closers = append(m.closers, m.numbered.Close)
	}
	if parts.Workspaces != nil {
		m.workspaces = parts.Workspaces(m)
		m.closers = append(m.closers, m.workspaces.Close)
	}
	return m, nil
}

func (m *Monitor) open(ctx context.Context, plan *protocol.Plan) (err error) {
	if m.Cgroups, err = cgroups.Open(ctx); err != nil {
		return err
	}
	m.closers = append(m.closers, m.Cgroups.Close)
	// Before any process starts, so that each inherits the mask.
	if err := keepToCPUs(plan.DaemonCPUs); err != nil {
		return err
	}
	if m.UIDs, err = isolate.OpenUIDs(isolate.UIDConfig{First: plan.FirstUID, Count: plan.UIDCount}); err != nil {
		return err
	}
	m.closers = append(m.closers, m.UIDs.Close)
	if m.Pool, err = isolate.NewPool(isolate.Config{Cgroups: m.Cgroups, UIDs: m.UIDs, Stock: plan.Stock, Log: m.Log, Observe: m.observe}); err != nil {
		return err
	}
	m.closers = append(m.closers, m.images.close, m.Pool.Close, m.Handles.releaseAll)
	_, err = m.addSetup(*plan)
	return err
}

// Plan returns the plan in force, which the caller must not change.
func (m *Monitor) Plan() *protocol.Plan { return m.plan.Load() }

// Serve answers the server until it goes away, and then ends all that it held.
func (m *Monitor) Serve(socket wire.Socket) error {
	err := wire.Serve(socket, m.table()...)
	return errors.Join(err, m.Handles.releaseAll())
}

// Close follows Serve.
func (m *Monitor) Close() error {
	var errs []error
	for _, closePart := range slices.Backward(m.closers) {
		errs = append(errs, closePart())
	}
	return errors.Join(errs...)
}

func (m *Monitor) observe(phase isolate.Phase, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.timings) < maxTimings {
		m.timings = append(m.timings, protocol.Timing{Phase: phase, Took: took})
	}
}

func (m *Monitor) takeTimings(atLeast int) (timings []protocol.Timing) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.timings) >= atLeast {
		timings, m.timings = m.timings, nil
	}
	return timings
}

func (m *Monitor) count(_ context.Context, q protocol.Count) (counts protocol.Counts, err error) {
	boxes := m.Pool.Stats()
	counts = protocol.Counts{Ready: boxes.Ready, Active: boxes.Active, LeasedUIDs: m.UIDs.Leased(), Timings: m.takeTimings(0)}
	if q.Dying {
		counts.DyingCgroups, err = m.Cgroups.Dying()
	}
	return counts, err
}

func (m *Monitor) pipe(context.Context, protocol.Pipe) ([]*os.File, error) {
	r, w, err := isolate.Pipe()
	return []*os.File{r, w}, err
}
