package workspace

import "time"

// busy needs Registry.mu. Background processes do not make a workspace busy.
func (w *workspace) busy() bool { return w.sessions+w.connections+w.forks > 0 }

// due says how long it is until w is stopped or deleted if nothing changes, and why. It needs Registry.mu.
func (w *workspace) due() (time.Duration, error) {
	limits, unused := w.Spec.Limits, time.Since(w.lastUsed)
	left, why := limits.Lifetime.Std()-time.Since(w.Created), errLifetime
	if idle := limits.Idle.Std() - unused; !w.busy() && idle < left {
		left, why = idle, errIdle
	}
	if stop := limits.StopAfter.Std() - unused; limits.StopAfter > 0 && !w.busy() && w.run != nil && w.run.ctx.Err() == nil && stop < left && left > 0 {
		left, why = stop, errUnused
	}
	return left, why
}

// arm sets the timer of a workspace that is in the registry. It needs Registry.mu.
func (w *workspace) arm() {
	if w.reaper != nil && w.life.Err() == nil {
		left, _ := w.due()
		w.reaper.Reset(left)
	}
}

// leave counts one use of w less, and starts the idle time anew.
func (r *Registry) leave(w *workspace, uses *int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*uses--
	w.lastUsed = time.Now()
	if w.arm(); w.life.Err() == nil {
		r.saveUse(w)
	}
}

// reap is called by w's timer, which may be early: w can have been used since it was set.
func (r *Registry) reap(w *workspace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w.life.Err() != nil || r.open.Err() != nil {
		return
	}
	switch left, why := w.due(); {
	case left > 0:
	case why == errUnused:
		run := w.run
		run.end(why)
		// Both log a failure.
		r.pending.Go(func() { r.stopRun(w, run) })
	default:
		r.withdraw(w, why)
		r.pending.Go(func() { _ = r.delete(w, "workspace expired") })
	}
	w.arm()
}

// stopRun stops w, unless a command has replaced run meanwhile.
func (r *Registry) stopRun(w *workspace, run *run) {
	if w.takeTurn(w.life) == nil {
		defer w.endTurn()
		if r.runOf(w) == run {
			_ = r.stop(w, errUnused)
		}
	}
}
