package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Create makes a workspace that belongs to caller, and starts it. It may wait for memory and cores.
func (r *Registry) Create(ctx context.Context, caller uint32, spec *api.WorkspaceSpec) (api.Workspace, error) {
	return r.create(ctx, caller, *spec, nil, true)
}

// Fork makes a workspace for caller with the files and the spec of another, and starts it if that one runs.
func (r *Registry) Fork(ctx context.Context, caller uint32, id string, fork *api.WorkspaceFork) (api.Workspace, error) {
	r.mu.Lock()
	parent, err := r.find(caller, id)
	if err != nil {
		r.mu.Unlock()
		return api.Workspace{}, err
	}
	parent.forks++
	// One that has died by itself is not at rest, so its fork runs.
	start := !fork.Stopped && (parent.run != nil && !parent.run.brief || parent.died)
	r.mu.Unlock()
	defer r.leave(parent, &parent.forks)
	ctx, cancel := either(ctx, parent.life)
	defer cancel()
	spec := parent.Spec
	spec.Network, spec.Tenant, spec.Limits = cmp.Or(fork.Network, spec.Network), cmp.Or(fork.Tenant, spec.Tenant), fork.Limits
	labels := spec.Labels.Map()
	maps.Copy(labels, fork.Labels.Map())
	spec.Name, spec.Labels = fork.Name, api.NewLabelSet(labels)
	return r.create(ctx, caller, spec, parent, start)
}

// ownerOf returns whose workspaces a request makes and names. An admin asks as root, and still has its own.
func ownerOf(ctx context.Context, caller uint32) (uid uint32, apart bool) {
	if uid, apart := owner.From(ctx).UID(); apart {
		return uid, true
	}
	return caller, false
}

func (r *Registry) create(ctx context.Context, caller uint32, spec api.WorkspaceSpec, parent *workspace, start bool) (api.Workspace, error) {
	ctx, cancel := either(ctx, r.open)
	defer cancel()
	settings := r.cfg.Settings()
	w := newWorkspace(record{Format: recordFormat, ID: newID(), Spec: spec})
	w.Owner, w.Apart = ownerOf(ctx, caller)
	err := r.plan(w, settings, parent)
	if err == nil {
		err = r.admit(w, settings)
	}
	if err != nil {
		w.releaseImage()
		return api.Workspace{}, err
	}
	defer r.pending.Done()
	if err = r.build(ctx, w, parent, start); err != nil {
		w.end(errDeleted)
		_ = r.destroy(w) // It logs a failure.
		if ctx.Err() != nil {
			err = ended(context.Cause(ctx))
		} else if errors.Is(err, syscall.ENOSPC) {
			err = refuse.Request(api.CodeDiskFull, "the disk that holds the workspaces is full")
		}
		return api.Workspace{}, err
	}
	r.logger(w).Info("workspace created", "name", w.Spec.Name, "parent", w.Parent, "image", w.Spec.Image, "root", w.Spec.Root,
		"boot", w.Spec.Boot, "network", w.Spec.Network, "memory", w.Spec.Limits.Memory)
	return r.describe(w), nil
}

// plan checks w's spec, fills in its defaults and pins its image.
func (r *Registry) plan(w *workspace, settings config.Workspaces, parent *workspace) (err error) {
	spec := &w.Spec
	var inherited api.WorkspaceLimits
	if parent != nil {
		w.Parent, inherited = parent.ID, parent.Spec.Limits
	}
	if spec.Limits, err = settings.Resolve(spec.Limits, inherited); err != nil {
		return err
	}
	spec.Root, spec.Network = spec.Root || spec.Boot, cmp.Or(spec.Network, api.NetworkLoopback)
	if refusal := cmp.Or(runner.CheckEnv(spec.Env, 0), runner.CheckScheduling(spec.Tenant, ""), checkSpec(spec)); refusal != nil {
		return refusal
	}
	if _, err := r.checkAllowed(spec, settings); err != nil {
		return err
	}
	if spec.Image != "" {
		if w.image, err = r.cfg.Images("image", spec.Image); err == nil {
			spec.Image = string(w.image.Digest())
		} else if parent == nil {
			return err
		}
	}
	return nil
}

func checkSpec(spec *api.WorkspaceSpec) *api.Error {
	if err := api.CheckWorkspaceName(spec.Name); err != nil && spec.Name != "" {
		return refuse.Invalid("name", "%v", err)
	}
	if err := api.CheckLabels(spec.Labels.Map()); err != nil {
		return refuse.Invalid("labels", "%v", err)
	}
	switch {
	case spec.Boot && spec.Image == "":
		return refuse.Invalid("boot", "needs an image that has systemd")
	case spec.Boot && spec.Seccomp != "":
		return refuse.Invalid("seccomp", "cannot go with boot, since systemd needs a policy of its own")
	}
	return nil
}

// build stores w and puts it in the registry.
func (r *Registry) build(ctx context.Context, w, parent *workspace, start bool) error {
	w.Created = time.Now()
	err := r.makeFolder(w.ID)
	if err == nil && parent != nil {
		err = r.forkDisk(ctx, w, parent)
	} else if err == nil {
		err = r.makeDisk(ctx, w.ID, w.image)
	}
	if err == nil && start {
		var run *run
		if run, err = r.running(ctx, w, startOptions{fresh: parent == nil}); err == nil {
			err = run.awaitBoot(ctx)
		}
	}
	if err == nil {
		err = r.writeRecord(w)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err = cmp.Or(err, context.Cause(r.open), ctx.Err()); err == nil {
		w.lastUsed = time.Now()
		r.publish(w)
	}
	return err
}

func (r *Registry) makeDisk(ctx context.Context, id string, image Image) (err error) {
	var digest api.ImageDigest
	var attributes *os.File
	if image != nil {
		if attributes, err = image.Attributes(); err != nil {
			return err
		}
		defer helper.CloseAll(attributes)
		digest = image.Digest()
	}
	return r.cfg.Host.MakeDisk(ctx, id, digest, attributes)
}

func (r *Registry) forkDisk(ctx context.Context, w, parent *workspace) error {
	if run := r.runOf(parent); run != nil {
		// The files are copied, so they need room. And a stop must not have to wait for the copy.
		release, err := r.promiseDisk(r.measure(parent, run).Disk)
		if err != nil {
			return err
		}
		defer release()
		var cancel context.CancelFunc
		if run.alive() {
			ctx, cancel = either(ctx, run.ctx)
			defer cancel()
		}
	}
	err := r.cfg.Host.ForkDisk(ctx, w.ID, parent.ID, w.Spec.Limits)
	if err != nil && ctx.Err() != nil {
		err = ended(context.Cause(ctx))
	}
	return err
}

func (w *workspace) releaseImage() {
	if w.image != nil {
		w.image.Release()
	}
}

// Prepare makes an image ready, so that its first workspace starts as quickly as the others.
func (r *Registry) Prepare(ctx context.Context, digest api.ImageDigest) error {
	image, err := r.cfg.Images("image", string(digest))
	if err != nil {
		return err
	}
	defer image.Release()
	return r.makeDisk(ctx, "", image)
}
