// Package workspace keeps the daemon's long-lived sandboxes: who owns each, what
// they may hold together, and when they run. Package container builds them.
//
//	w, err := registry.Create(ctx, uid, &api.WorkspaceSpec{})
//	session, err := registry.Attach(ctx, uid, w.ID, workspace.ForCommands)
//	defer session.Close()
//	process, err := session.Start(&api.Command{Argv: argv}, stdout, stderr)
//	result := process.Wait(ctx)
//
// A request is refused with an *api.Error; any other error is ours. Workspaces
// outlive the daemon: the next one finds them stopped.
package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// idLength is in characters of five random bits each.
const idLength = 16

// Why a workspace stops or ends. Attached commands are told.
var (
	errDeleted    = errors.New("the workspace was deleted")
	errLifetime   = errors.New("the workspace's lifetime is over")
	errIdle       = errors.New("the workspace was idle for too long")
	errClosed     = errors.New("the daemon is shutting down")
	errStopped    = errors.New("the workspace was stopped")
	errUnused     = errors.New("the workspace was stopped because nobody used it")
	errRebooted   = errors.New("the workspace rebooted")
	errPoweredOff = errors.New("the workspace powered off")
	errDied       = errors.New("the workspace lost its PID 1")
)

// Config holds what a Registry works with. Every field is required.
type Config struct {
	StateDir string
	Host     Host
	// Settings returns those in force.
	Settings func() config.Workspaces
	Queue    *queue.Queue
	// Room returns what may still be written to the state directory.
	Room     func() (api.Size, error)
	Images   func(field, ref string) (Image, error)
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
	// pending counts the workspaces that are being made, or stopped or deleted for no caller.
	pending sync.WaitGroup

	mu   sync.Mutex
	byID map[string]*workspace
	// byName also has those that are being made or deleted.
	byName map[name]*workspace
	quota  quota
}

// name is unique, so that one user cannot take or pose as another's.
type name struct {
	owner uint32
	text  string
}

func (w *workspace) name() name { return name{w.Owner, w.Spec.Name} }

// Open returns a registry of the stored workspaces. The caller closes it.
func Open(cfg Config) (*Registry, error) {
	r := &Registry{cfg: cfg, byID: map[string]*workspace{}, byName: map[name]*workspace{}, quota: quota{tenants: map[account]share{}}}
	r.open, r.shut = context.WithCancelCause(context.Background())
	if err := r.load(); err != nil {
		r.Close()
		return nil, fmt.Errorf("open the workspaces: %w", err)
	}
	return r, nil
}

// publish needs mu.
func (r *Registry) publish(w *workspace) {
	left, _ := w.due()
	w.reaper = time.AfterFunc(left, func() { r.reap(w) })
	r.byID[w.ID] = w
}

// Resolve returns the id of the caller's own workspace of this name, or else ref.
func (r *Registry) Resolve(ctx context.Context, caller uint32, ref string) string {
	uid, _ := ownerOf(ctx, caller)
	r.mu.Lock()
	defer r.mu.Unlock()
	if w := r.byName[name{uid, ref}]; w != nil && r.byID[ref] == nil {
		return w.ID
	}
	return ref
}

// Count returns the number of workspaces, with those that are being made.
func (r *Registry) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.quota.total.count
}

// Check refuses a workspace that is not the caller's. Unlike Get, it measures nothing.
func (r *Registry) Check(caller uint32, id string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, err := r.find(caller, id)
	return err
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

// Stop returns once the workspace's processes are dead and its memory is free.
func (r *Registry) Stop(caller uint32, id string) (api.Workspace, error) {
	r.mu.Lock()
	w, err := r.find(caller, id)
	r.mu.Unlock()
	if err == nil {
		err = r.halt(w, errStopped)
	}
	if err != nil {
		return api.Workspace{}, err
	}
	r.mu.Lock()
	w.died = false
	r.mu.Unlock()
	return r.describe(w), nil
}

// Delete returns once the workspace's processes are dead, and its files and quota are gone.
func (r *Registry) Delete(caller uint32, id string) error {
	r.mu.Lock()
	w, err := r.find(caller, id)
	if err != nil {
		r.mu.Unlock()
		return err
	}
	r.withdraw(w, errDeleted)
	r.pending.Add(1)
	r.mu.Unlock()
	defer r.pending.Done()
	return r.delete(w, "workspace deleted")
}

// Erase deletes those of the caller's workspaces that are a tenant's, and counts them.
func (r *Registry) Erase(caller uint32, tenant string) (erased int, err error) {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.byID))
	r.mu.Unlock()
	for _, w := range all {
		if w.Spec.Tenant != tenant || !w.admits(caller) {
			continue
		}
		err := r.Delete(caller, w.ID)
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.CodeNotFound {
			continue // It has gone meanwhile.
		} else if err != nil {
			return erased, err
		}
		erased++
	}
	return erased, nil
}

// Close stops every workspace, drops those being made, and refuses new ones.
// What cannot be torn down is logged. It may be called again.
func (r *Registry) Close() {
	r.mu.Lock()
	if r.open.Err() == nil {
		r.shut(errClosed)
		for _, w := range r.byID {
			w.reaper.Stop()
			r.pending.Go(func() { _ = r.halt(w, errClosed) })
		}
	}
	r.mu.Unlock()
	r.pending.Wait()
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

// withdraw needs mu. It takes w out of the registry, and the caller must then delete it.
func (r *Registry) withdraw(w *workspace, why error) {
	delete(r.byID, w.ID)
	w.reaper.Stop()
	w.end(why)
}

// delete destroys a withdrawn workspace, and logs that as event.
func (r *Registry) delete(w *workspace, event string) error {
	err := r.destroy(w)
	if err == nil {
		r.logger(w).Info(event, "reason", context.Cause(w.life).Error())
	}
	return err
}

// destroy frees all that a workspace has, whose life has ended.
func (r *Registry) destroy(w *workspace) error {
	defer r.delist(w)
	defer w.releaseImage()
	// Even if it cannot be stopped, its record goes, so that the next daemon removes the rest.
	if err := errors.Join(r.halt(w, context.Cause(w.life)), r.erase(w.ID)); err != nil {
		r.logger(w).Error("cannot delete a workspace", "error", err)
		return fmt.Errorf("delete workspace %s: %w", w.ID, err)
	}
	return nil
}

// logger puts the user's text in attributes, which every handler quotes.
func (r *Registry) logger(w *workspace) *slog.Logger {
	return r.cfg.Log.With("workspace", w.ID, "owner", w.Owner, "tenant", w.Spec.Tenant)
}

func newID() string { return strings.ToLower(rand.Text()[:idLength]) }

// ended refuses a request whose workspace or context has ended.
func ended(why error) error {
	switch {
	case why == errDeleted || why == errLifetime || why == errIdle:
		return refuse.Request(api.CodeNotFound, "%v", why)
	case why == errStopped || why == errUnused || why == errRebooted || why == errPoweredOff || errors.Is(why, errDied):
		return refuse.Request(api.CodeInUse, "%v", why)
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
