package workspace

import (
	"context"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// workspace does not change once it is in the registry, except where marked.
type workspace struct {
	id, parent string
	owner      uint32
	// apart says that callers are kept apart, so that its tenant gives it no quota of its own.
	apart bool
	// spec has its defaults filled in, and names the image by digest.
	spec    api.WorkspaceSpec
	created time.Time

	image       runner.Image
	network     *egress.Network
	reservation *queue.Reservation
	sandbox     Sandbox
	proxy       *egress.Proxy

	// life ends, with the reason as its cause, when the workspace is withdrawn.
	life context.Context
	end  context.CancelCauseFunc
	// intact is read-locked while the sandbox is forked or measured. tearDown locks it for good.
	intact sync.RWMutex

	// Registry.mu guards the rest.
	sessions, forks int
	lastUsed        time.Time
	reaper          *time.Timer
}

func (w *workspace) admits(caller uint32) bool { return caller == 0 || caller == w.owner }

// tearDown frees all that w has been given so far, once no fork is copying from it.
func (w *workspace) tearDown() (err error) {
	w.intact.Lock()
	if w.sandbox != nil {
		err = w.sandbox.Destroy()
	}
	// The proxy closes after the sandbox, so that commands are cancelled and do not fail on the
	// network first.
	w.proxy.Close()
	if w.reservation != nil {
		w.reservation.Release()
	}
	if w.image != nil {
		w.image.Release()
	}
	return err
}

func (r *Registry) describe(w *workspace) api.Workspace {
	d := api.Workspace{
		ID: w.id, State: api.WorkspaceRunning, Owner: w.owner, Parent: w.parent, Tenant: w.spec.Tenant,
		Image: api.ImageDigest(w.spec.Image), Root: w.spec.Root, Network: w.spec.Network, Seccomp: w.spec.Seccomp,
		Limits: w.spec.Limits, Traffic: w.proxy.Report(), CreatedAt: w.created.UTC(),
	}
	select {
	case <-w.sandbox.Stopped():
		d.State = api.WorkspaceStopped
	default:
	}
	if w.intact.TryRLock() {
		var err error
		// A failure is only logged, or one broken workspace could not be listed and so not be deleted.
		if d.Usage, err = w.sandbox.Usage(); err != nil {
			r.logger(w).Warn("cannot measure a workspace", "error", err)
		}
		w.intact.RUnlock()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	d.Usage.Commands = w.sessions
	used := w.lastUsed
	if w.busy() {
		used = time.Now()
	}
	d.ExpiresAt = w.created.Add(w.spec.Limits.Lifetime.Std()).UTC()
	if idle := used.Add(w.spec.Limits.Idle.Std()); idle.Before(d.ExpiresAt) {
		d.ExpiresAt = idle.UTC()
	}
	return d
}

// watch logs it if the workspace loses its init before its time.
func (r *Registry) watch(w *workspace) {
	select {
	case <-w.life.Done():
	case <-w.sandbox.Stopped():
		if w.life.Err() == nil {
			r.logger(w).Warn("workspace stopped; its files can still be forked")
		}
	}
}
