package workspace

import "time"

// busy needs Registry.mu. Background processes do not make a workspace busy.
func (w *workspace) busy() bool { return w.sessions+w.forks > 0 }

// left says how long w has to live if nothing changes, and why. It needs Registry.mu.
func (w *workspace) left() (time.Duration, error) {
	life := w.spec.Limits.Lifetime.Std() - time.Since(w.created)
	if idle := w.spec.Limits.Idle.Std() - time.Since(w.lastUsed); !w.busy() && idle < life {
		return idle, errIdle
	}
	return life, errLifetime
}

// touch starts the idle time anew. It needs Registry.mu.
func (w *workspace) touch() {
	if w.life.Err() == nil {
		w.lastUsed = time.Now()
		left, _ := w.left()
		w.reaper.Reset(left)
	}
}

// reap is called by w's timer, which may be early: w can have been used since it was set.
func (r *Registry) reap(w *workspace) {
	if r.withdrawIfDue(w) {
		_ = r.destroy(w, "workspace expired") // It logs a failure.
	}
}

func (r *Registry) withdrawIfDue(w *workspace) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if w.life.Err() != nil {
		return false
	}
	left, why := w.left()
	if left > 0 {
		w.reaper.Reset(left)
		return false
	}
	r.withdraw(w, why)
	return true
}
