// Package workspace keeps the daemon's long-lived sandboxes: who owns each, what
// they may hold together, and when they end. Package container builds them.
//
//	w, err := registry.Create(ctx, uid, &api.WorkspaceSpec{})
//	session, err := registry.Attach(uid, w.ID)
//	defer session.Close()
//	process, err := session.Start(&api.Command{Argv: argv}, stdout, stderr)
//	result := process.Wait(ctx)
//
// A request is refused with an *api.Error; any other error is ours. Nothing is
// kept on disk, so no workspace outlives the daemon.
package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// idLength is in characters of five random bits each.
const idLength = 16

const recordsDir = "workspaces"

// Why a workspace ends. Attached commands are told.
var (
	errDeleted  = errors.New("the workspace was deleted")
	errLifetime = errors.New("the workspace's lifetime is over")
	errIdle     = errors.New("the workspace was idle for too long")
	errClosed   = errors.New("the daemon is shutting down")
)

// Config holds what a Registry works with. Every field is required.
type Config struct {
	Host Host
	// Settings returns those in force. A workspace keeps the limits that it was given.
	Settings func() config.Workspaces
	Queue    *queue.Queue
	Images   func(field, ref string) (runner.Image, error)
	Policies func() runner.Policies
	Networks func(api.Network) (*egress.Network, error)
	Log      *slog.Logger
}

// Registry holds the workspaces.
type Registry struct {
	cfg Config
	// open ends with Close.
	open context.Context
	shut context.CancelCauseFunc
	// charged counts the workspaces that are charged to quota: from before they are
	// built until they are torn down.
	charged sync.WaitGroup

	mu    sync.Mutex
	byID  map[string]*workspace
	quota quota
}

// New returns an empty registry. The caller closes it.
func New(cfg Config) *Registry {
	r := &Registry{cfg: cfg, byID: map[string]*workspace{}, quota: quota{tenants: map[account]share{}}}
	r.open, r.shut = context.WithCancelCause(context.Background())
	return r
}

// Get describes one of the caller's workspaces. That does not count as using it.
func (r *Registry) Get(caller uint32, id string) (api.Workspace, error) {
	r.mu.Lock()
	w, err := r.find(caller, id)
	r.mu.Unlock()
	if err != nil {
		return api.Workspace{}, err
	}
	return r.describe(w), nil
}

// List describes the caller's workspaces, oldest first.
func (r *Registry) List(caller uint32) []api.Workspace {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.byID))
	r.mu.Unlock()
	var list []api.Workspace
	for _, w := range all {
		if w.admits(caller) {
			list = append(list, r.describe(w))
		}
	}
	slices.SortFunc(list, func(a, b api.Workspace) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return list
}

// Delete returns once the workspace's processes are dead and its quota is free.
func (r *Registry) Delete(caller uint32, id string) error {
	r.mu.Lock()
	w, err := r.find(caller, id)
	if err == nil {
		r.withdraw(w, errDeleted)
	}
	r.mu.Unlock()
	if err != nil {
		return err
	}
	return r.destroy(w, "workspace deleted")
}

// Close destroys every workspace, also those being made, and refuses new ones.
// What cannot be torn down is logged. It may be called again.
func (r *Registry) Close() {
	r.mu.Lock()
	r.shut(errClosed)
	for _, w := range r.byID {
		r.withdraw(w, errClosed)
		go func() { _ = r.destroy(w, "workspace deleted") }()
	}
	r.mu.Unlock()
	r.charged.Wait()
}

// find needs mu. Another user's workspace looks just like none.
func (r *Registry) find(caller uint32, id string) (*workspace, error) {
	if r.open.Err() != nil {
		return nil, ended(errClosed)
	}
	w := r.byID[id]
	if w == nil || !w.admits(caller) {
		return nil, refuse.Request(api.CodeNotFound, "there is no workspace %.40q", id)
	}
	return w, nil
}

// withdraw needs mu. It takes w out of the registry, and the caller must then destroy it.
func (r *Registry) withdraw(w *workspace, why error) {
	delete(r.byID, w.id)
	w.reaper.Stop()
	w.end(why)
}

// destroy frees a withdrawn workspace, and logs that as event.
func (r *Registry) destroy(w *workspace, event string) error {
	defer r.refund(w)
	log := r.logger(w).With("reason", context.Cause(w.life).Error())
	if err := w.tearDown(); err != nil {
		log.Error("cannot tear down a workspace", "error", err)
		return fmt.Errorf("tear down workspace %s: %w", w.id, err)
	}
	log.Info(event)
	return nil
}

// logger puts the user's text in attributes, which every handler quotes.
func (r *Registry) logger(w *workspace) *slog.Logger {
	return r.cfg.Log.With("workspace", w.id, "owner", w.owner, "tenant", w.spec.Tenant)
}

// Dir returns the folder, below the state directory, for what the server keeps of a workspace.
// It is removed with the workspace.
func Dir(id string) string { return filepath.Join(recordsDir, id) }

func newID() string { return strings.ToLower(rand.Text()[:idLength]) }

// ended refuses a request whose workspace or context has ended.
func ended(why error) error {
	if why == errDeleted || why == errLifetime || why == errIdle {
		return refuse.Request(api.CodeNotFound, "%v", why)
	}
	return refuse.Request(api.CodeUnavailable, "%v", why)
}

// either returns a context that ends with the first of two, and for its cause.
func either(ctx, other context.Context) (context.Context, context.CancelFunc) {
	both, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return both, func() {
		stop()
		cancel(nil)
	}
}
