package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
)

// run is a workspace from one start to the next stop.
type run struct {
	// ctx ends, with the reason as its cause, when the workspace is to stop.
	ctx     context.Context
	end     context.CancelCauseFunc
	started time.Time
	// boots says that systemd runs, and booted is closed when commands need wait for it no longer.
	boots  bool
	booted chan struct{}
	// brief says that it serves one copy, whose session has the workspace's turn.
	brief bool

	hold    *hold
	network *egress.Network
	sandbox Sandbox
	proxy   *egress.Proxy
}

func (run *run) alive() bool {
	select {
	case <-run.sandbox.Stopped():
		return false
	default:
		return run.ctx.Err() == nil
	}
}

type startOptions struct {
	// fresh is for a new disk.
	fresh bool
	// brief is as in run. It starts no service, so that a copy changes nothing and needs no working systemd.
	brief bool
}

// running returns w's run, and starts one if need be. If it is brief, the caller has w's turn.
func (r *Registry) running(ctx context.Context, w *workspace, options startOptions) (*run, error) {
	if run := r.runOf(w); run != nil && run.alive() && !run.brief {
		return run, nil
	}
	ctx, cancel := either(ctx, w.life)
	defer cancel()
	ctx, cancel = either(ctx, r.open)
	defer cancel()
	if err := w.takeTurn(ctx); err != nil {
		return nil, err
	}
	r.settle(ctx, w)
	run := r.runOf(w)
	var err error
	if run == nil {
		run, err = r.start(ctx, w, nil, options)
	}
	if err != nil || !run.brief {
		w.endTurn()
	}
	return run, err
}

// checkAllowed holds a spec against the settings, which may have changed since it was made.
func (r *Registry) checkAllowed(spec *api.WorkspaceSpec, settings config.Workspaces) (*egress.Network, error) {
	switch {
	case settings.MaxCount == 0:
		return nil, refuse.Request(api.CodeForbidden, "the operator has turned workspaces off: workspaces.max_count is 0")
	case spec.Root && !settings.AllowRoot:
		return nil, refuse.Field(api.CodeForbidden, "root", "the operator has turned off workspaces.allow_root")
	case spec.Boot && !settings.AllowBoot:
		return nil, refuse.Field(api.CodeForbidden, "boot", "the operator has not turned on workspaces.allow_boot")
	}
	if refusal := r.cfg.Policies().Check("seccomp", spec.Seccomp); refusal != nil {
		return nil, refusal
	}
	return r.cfg.Networks(spec.Network)
}

// start needs w's turn. It takes over held, which may be nil.
func (r *Registry) start(ctx context.Context, w *workspace, held *hold, options startOptions) (_ *run, err error) {
	settings, spec := r.cfg.Settings(), w.Spec
	spec.Limits, spec.Boot = settings.Clamp(spec.Limits), spec.Boot && !options.brief
	run := &run{hold: held, boots: spec.Boot, brief: options.brief, booted: make(chan struct{})}
	if why := cmp.Or(context.Cause(w.life), context.Cause(r.open)); why != nil {
		err = ended(why)
	} else {
		run.network, err = r.checkAllowed(&spec, settings)
	}
	if err == nil && held == nil {
		run.hold, err = r.take(ctx, w, spec.Limits, settings)
	}
	if err == nil {
		run.sandbox, err = r.cfg.Host.Start(ctx, container.Spec{
			Disk: w.ID, Fresh: options.fresh, Policy: spec.Seccomp, Superuser: spec.Root, Boot: spec.Boot, Loopback: run.network.Loopback(),
			Limits: spec.Limits, SharedMemory: run.hold.reservation.Shared(), CPUs: run.hold.reservation.CPUs(),
		})
	}
	if err == nil {
		if run.proxy, err = run.network.Serve(run.sandbox.Bind); err != nil {
			err = errors.Join(err, run.sandbox.Destroy())
		}
	}
	if err != nil {
		if !errors.Is(err, container.ErrNotStopped) {
			run.hold.release()
			if ctx.Err() != nil {
				err = ended(context.Cause(ctx))
			}
		}
		return nil, err
	}
	run.started = time.Now()
	run.ctx, run.end = context.WithCancelCause(w.life)
	r.mu.Lock()
	w.run, w.died = run, false
	w.arm()
	r.mu.Unlock()
	go run.boot()
	go r.watch(w, run)
	return run, nil
}

// watch cleans up after a run that ends by itself.
func (r *Registry) watch(w *workspace, run *run) {
	select {
	case <-run.ctx.Done():
		return
	case <-run.sandbox.Stopped():
	}
	run.end(whyItEnded(run.sandbox.End()))
	ctx, cancel := either(w.life, r.open)
	defer cancel()
	if w.takeTurn(ctx) == nil {
		defer w.endTurn()
		r.settle(ctx, w)
	}
}

// settle needs w's turn. It tears down a run that has ended, and after a reboot starts the next.
func (r *Registry) settle(ctx context.Context, w *workspace) {
	run := r.runOf(w)
	if run == nil || run.alive() {
		return
	}
	if run.ctx.Err() == nil {
		run.end(whyItEnded(run.sandbox.End()))
	}
	if run.shutDown(w.life); r.tearDown(w, run) != nil {
		return
	}
	if context.Cause(run.ctx) != errRebooted || !r.mayReboot(w) {
		run.hold.release()
	} else if _, err := r.start(ctx, w, run.hold, startOptions{}); err != nil {
		r.logger(w).Warn("cannot start a workspace after its reboot", "error", err)
	}
}

// stop needs w's turn.
func (r *Registry) stop(w *workspace, why error) error {
	run := r.runOf(w)
	if run == nil {
		return nil
	}
	run.end(why)
	run.shutDown(w.life)
	if err := r.tearDown(w, run); err != nil {
		return fmt.Errorf("stop workspace %s: %w", w.ID, err)
	}
	run.hold.release()
	return nil
}

// halt is stop for a caller that does not have w's turn. It ends a brief run, so as to get that.
func (r *Registry) halt(w *workspace, why error) error {
	for {
		if run := r.runOf(w); run != nil && run.brief {
			run.end(why)
		}
		select {
		case w.turn <- struct{}{}:
			defer w.endTurn()
			return r.stop(w, why)
		case <-time.After(briefPoll):
		}
	}
}

// briefPoll is how soon halt notices a brief run that has begun since it last looked.
const briefPoll = 100 * time.Millisecond

// tearDown needs w's turn. After a failure a process may be left, so the run's core and
// memory must never go back to timed runs.
func (r *Registry) tearDown(w *workspace, run *run) error {
	r.measure(w, run)
	err := run.sandbox.Destroy()
	// The proxy closes after the sandbox, so that commands are cancelled and do not fail on the
	// network first.
	run.proxy.Close()
	why := context.Cause(run.ctx)
	r.mu.Lock()
	w.run, w.died = nil, errors.Is(why, errDied)
	if w.life.Err() == nil {
		r.saveUse(w)
	}
	r.mu.Unlock()
	if err != nil {
		r.logger(w).Error("cannot tear down a workspace; its core and memory stay taken until the daemon restarts", "error", err)
	} else if w.life.Err() == nil && !run.brief {
		r.logger(w).Info("workspace stopped", "reason", why.Error())
	}
	return err
}
