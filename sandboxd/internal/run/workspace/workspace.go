package workspace

import (
	"context"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// workspace does not change once it is in the registry, except where marked.
type workspace struct {
	record
	image Image

	// life ends, with the reason as its cause, when the workspace is deleted.
	life context.Context
	end  context.CancelCauseFunc
	// turn has an entry while the workspace is being started, stopped or deleted.
	turn chan struct{}

	// Registry.mu guards the rest. run changes only during a turn, and is nil while the workspace is stopped.
	run *run
	// died says that the last run ended by a fault.
	died                         bool
	sessions, connections, forks int
	lastUsed                     time.Time
	// files is what the disk held when it was last measured.
	files   api.WorkspaceUsage
	reboots []time.Time
	reaper  *time.Timer
}

func newWorkspace(r record) *workspace {
	w := &workspace{record: r, turn: make(chan struct{}, 1)}
	w.life, w.end = context.WithCancelCause(context.Background())
	return w
}

func (w *workspace) admits(caller uint32) bool { return caller == 0 || caller == w.Owner }

// takeTurn fails if ctx ends first. endTurn follows.
func (w *workspace) takeTurn(ctx context.Context) error {
	select {
	case w.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ended(context.Cause(ctx))
	}
}

func (w *workspace) endTurn() { <-w.turn }

func (r *Registry) runOf(w *workspace) *run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return w.run
}

// measure asks what a workspace that runs is using, and keeps the figures for its files.
func (r *Registry) measure(w *workspace, run *run) (usage api.WorkspaceUsage) {
	usage, err := run.sandbox.Usage()
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		w.files = api.WorkspaceUsage{Disk: usage.Disk, Inodes: usage.Inodes}
		return usage
	}
	// A failure is only logged, or one broken workspace could not be listed and so not be deleted.
	if run.ctx.Err() == nil {
		r.logger(w).Warn("cannot measure a workspace", "error", err)
	}
	return w.files
}

func (r *Registry) describe(w *workspace) api.Workspace {
	spec := w.Spec
	d := api.Workspace{
		ID: w.ID, Name: spec.Name, Labels: spec.Labels, State: api.WorkspaceStopped, Owner: w.Owner, Parent: w.Parent, Tenant: spec.Tenant,
		Image: api.ImageDigest(spec.Image), Root: spec.Root, Boot: spec.Boot, Network: spec.Network, Seccomp: spec.Seccomp,
		Limits: spec.Limits, CreatedAt: w.Created.UTC(),
	}
	if run := r.runOf(w); run != nil && run.alive() {
		d.State, d.StartedAt, d.Traffic, d.Usage = api.WorkspaceRunning, run.started.UTC(), run.proxy.Report(), r.measure(w, run)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	d.Usage.Disk, d.Usage.Inodes, d.Usage.Commands = w.files.Disk, w.files.Inodes, w.sessions
	used := w.lastUsed
	if w.busy() {
		used = time.Now()
	}
	d.ExpiresAt = w.Created.Add(spec.Limits.Lifetime.Std()).UTC()
	if idle := used.Add(spec.Limits.Idle.Std()); idle.Before(d.ExpiresAt) {
		d.ExpiresAt = idle.UTC()
	}
	return d
}
