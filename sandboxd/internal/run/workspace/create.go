package workspace

import (
	"cmp"
	"context"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Create makes a workspace that belongs to caller. It may wait for memory and cores.
func (r *Registry) Create(ctx context.Context, caller uint32, spec *api.WorkspaceSpec) (api.Workspace, error) {
	return r.create(ctx, caller, *spec, nil)
}

// Fork makes a workspace for caller with the files and the spec of another.
func (r *Registry) Fork(ctx context.Context, caller uint32, id string, fork *api.WorkspaceFork) (api.Workspace, error) {
	r.mu.Lock()
	parent, err := r.find(caller, id)
	if err == nil {
		parent.forks++
	}
	r.mu.Unlock()
	if err != nil {
		return api.Workspace{}, err
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		parent.forks--
		parent.touch()
	}()
	spec := parent.spec
	spec.Network, spec.Tenant, spec.Limits = cmp.Or(fork.Network, spec.Network), cmp.Or(fork.Tenant, spec.Tenant), fork.Limits
	return r.create(ctx, caller, spec, parent)
}

func (r *Registry) create(ctx context.Context, caller uint32, spec api.WorkspaceSpec, parent *workspace) (api.Workspace, error) {
	ctx, cancel := either(ctx, r.open)
	defer cancel()
	settings := r.cfg.Settings()
	w := &workspace{id: newID(), owner: caller, spec: spec}
	if uid, apart := owner.From(ctx).UID(); apart {
		w.owner, w.apart = uid, true // An admin asks as root, and still owns what it makes.
	}
	plan, err := r.plan(w, settings, parent)
	if err == nil {
		err = r.charge(w, settings)
	}
	if err != nil {
		_ = w.tearDown() // At most an image is held.
		return api.Workspace{}, err
	}
	err = r.build(ctx, w, plan, parent)
	if err == nil {
		err = r.publish(ctx, w)
	}
	if err != nil {
		defer r.refund(w)
		if err := w.tearDown(); err != nil {
			r.logger(w).Error("cannot tear down a workspace", "error", err)
		}
		if ctx.Err() != nil {
			err = ended(context.Cause(ctx))
		}
		return api.Workspace{}, err
	}
	r.logger(w).Info("workspace created", "parent", w.parent, "image", w.spec.Image, "root", w.spec.Root,
		"network", w.spec.Network, "memory", w.spec.Limits.Memory)
	go r.watch(w)
	return r.describe(w), nil
}

// plan checks w's spec, fills in its defaults and pins its image.
func (r *Registry) plan(w *workspace, settings config.Workspaces, parent *workspace) (plan container.Spec, err error) {
	spec := &w.spec
	var inherited api.WorkspaceLimits
	if parent != nil {
		w.parent, inherited = parent.id, parent.spec.Limits
	}
	if spec.Limits, err = settings.Resolve(spec.Limits, inherited); err != nil {
		return plan, err
	}
	if refusal := cmp.Or(runner.CheckEnv(spec.Env, 0), runner.CheckScheduling(spec.Tenant, "")); refusal != nil {
		return plan, refusal
	}
	if spec.Root && !settings.AllowRoot {
		return plan, refuse.Field(api.CodeForbidden, "root", "the operator has turned off workspaces.allow_root")
	}
	spec.Network = cmp.Or(spec.Network, api.NetworkLoopback)
	if w.network, err = r.cfg.Networks(spec.Network); err != nil {
		return plan, err
	}
	if refusal := r.cfg.Policies().Check("seccomp", spec.Seccomp); refusal != nil {
		return plan, refusal
	}
	if spec.Image != "" {
		if w.image, err = r.cfg.Images("image", spec.Image); err != nil {
			return plan, err
		}
		spec.Image = string(w.image.Digest())
	}
	return container.Spec{
		Image: api.ImageDigest(spec.Image), Policy: spec.Seccomp, Superuser: spec.Root, Loopback: w.network.Loopback(), Limits: spec.Limits,
	}, nil
}

func (r *Registry) build(ctx context.Context, w *workspace, plan container.Spec, parent *workspace) (err error) {
	if w.reservation, err = r.reserve(ctx, plan.Limits.Memory, parent); err != nil {
		return err
	}
	plan.CPUs = w.reservation.CPUs()
	var from Sandbox
	if parent != nil {
		// Lock the parent only after the wait for memory, since deleting it may be what frees that memory.
		if !parent.intact.TryRLock() {
			return ended(context.Cause(parent.life))
		}
		defer parent.intact.RUnlock()
		from = parent.sandbox
	}
	if w.sandbox, err = r.cfg.Host.Create(ctx, plan, from); err != nil {
		return err
	}
	w.proxy, err = w.network.Serve(w.sandbox.Bind)
	return err
}

// reserve stops waiting if the parent ends.
func (r *Registry) reserve(ctx context.Context, memory api.Size, parent *workspace) (*queue.Reservation, error) {
	if parent != nil {
		var cancel context.CancelFunc
		ctx, cancel = either(ctx, parent.life)
		defer cancel()
	}
	reservation, err := r.cfg.Queue.Reserve(ctx, memory)
	if err != nil && ctx.Err() != nil {
		err = ended(context.Cause(ctx))
	}
	return reservation, err
}

// publish puts w in the registry, unless the client has gone or the registry is closed.
func (r *Registry) publish(ctx context.Context, w *workspace) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if why := cmp.Or(context.Cause(r.open), context.Cause(ctx)); why != nil {
		return ended(why)
	}
	w.life, w.end = context.WithCancelCause(context.Background())
	w.created = time.Now()
	w.lastUsed = w.created
	left, _ := w.left()
	w.reaper = time.AfterFunc(left, func() { r.reap(w) })
	r.byID[w.id] = w
	return nil
}
