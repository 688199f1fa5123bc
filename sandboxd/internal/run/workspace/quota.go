package workspace

import (
	"context"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

// account is whose quota a workspace takes. A named tenant is one account whoever
// names it, as in the queue. Without a name it is the owner's, so that users who
// never heard of tenants are not shut out by workspaces that they cannot see.
type account struct {
	tenant string
	owner  uint32
	apart  bool
}

func (w *workspace) account() account {
	if w.Spec.Tenant != "" && !w.Apart {
		return account{tenant: w.Spec.Tenant}
	}
	return account{owner: w.Owner, apart: w.Apart}
}

func (a account) String() string {
	if a.tenant != "" {
		return fmt.Sprintf("the tenant %q", a.tenant)
	}
	if a.apart {
		return fmt.Sprintf("uid %d", a.owner)
	}
	return fmt.Sprintf("uid %d without a tenant", a.owner)
}

// share is a number of workspaces, and the sum of the memory limits of those that run.
type share struct {
	count  int
	memory api.Size
}

type quota struct {
	total   share
	tenants map[account]share
	// disk is the room on the host that workspaces may still fill.
	disk api.Size
}

func (q *quota) add(who account, count int, memory api.Size) {
	q.total = share{q.total.count + count, q.total.memory + memory}
	own := q.tenants[who]
	if q.tenants[who] = (share{own.count + count, own.memory + memory}); q.tenants[who] == (share{}) {
		delete(q.tenants, who)
	}
}

// admit takes w's place and name before anything is built. The caller then has a count of pending.
func (r *Registry) admit(w *workspace, most config.Workspaces) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch own := r.quota.tenants[w.account()]; {
	case r.open.Err() != nil:
		return ended(errClosed)
	case r.byName[w.name()] != nil:
		return refuse.Field(api.CodeInUse, "name", "you already have a workspace that is named %q", w.Spec.Name)
	case own.count >= most.MaxTenantCount:
		return refuse.Request(api.CodeQuotaExceeded, "%v has %d workspaces, and workspaces.max_tenant_count is %d", w.account(), own.count, most.MaxTenantCount)
	case r.quota.total.count >= most.MaxCount:
		return refuse.Request(api.CodeQuotaExceeded, "the host has %d workspaces, and workspaces.max_count is %d", r.quota.total.count, most.MaxCount)
	}
	r.enlist(w)
	r.pending.Add(1)
	return nil
}

// enlist needs mu, and delist undoes it.
func (r *Registry) enlist(w *workspace) {
	r.quota.add(w.account(), 1, 0)
	if w.Spec.Name != "" {
		r.byName[w.name()] = w
	}
}

func (r *Registry) delist(w *workspace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.quota.add(w.account(), -1, 0)
	delete(r.byName, w.name())
}

// hold is what a workspace takes from the host while it runs.
type hold struct {
	reservation *queue.Reservation
	undo        []func()
}

// release does nothing to a nil hold.
func (h *hold) release() {
	if h != nil {
		for _, undo := range h.undo {
			undo()
		}
	}
}

// take may wait for timed runs to leave a core and memory.
func (r *Registry) take(ctx context.Context, w *workspace, limits api.WorkspaceLimits, most config.Workspaces) (*hold, error) {
	r.mu.Lock()
	who, room := w.account(), max(limits.Disk-w.files.Disk, 0)
	if room < limits.Disk/8 || limits.Inodes-w.files.Inodes < limits.Inodes/8 {
		room = limits.Disk // If it has been forked, it is about to copy its files back.
	}
	if own := r.quota.tenants[who].memory; most.TenantMemory > 0 && limits.Memory > most.TenantMemory-own {
		r.mu.Unlock()
		return nil, refuse.Request(api.CodeQuotaExceeded, "the running workspaces of %v have %v of memory; %v more would pass workspaces.tenant_memory of %v",
			who, own, limits.Memory, most.TenantMemory)
	}
	r.quota.add(who, 0, limits.Memory)
	r.mu.Unlock()
	h := &hold{undo: []func(){func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.quota.add(who, 0, -limits.Memory)
	}}}
	releaseDisk, err := r.promiseDisk(room)
	if err == nil {
		h.undo = append(h.undo, releaseDisk)
		h.reservation, err = r.cfg.Queue.Reserve(ctx, limits.Memory)
	}
	if err != nil {
		h.release()
		return nil, err
	}
	h.undo = append(h.undo, h.reservation.Release)
	return h, nil
}

// promiseDisk sets room aside, because a disk takes the host's only as it fills, and loses data if there is none.
func (r *Registry) promiseDisk(bytes api.Size) (release func(), err error) {
	free, err := r.cfg.Room()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if bytes > 0 && float64(r.quota.disk+bytes) > float64(free)*r.cfg.Settings().DiskOvercommit {
		return nil, refuse.Request(api.CodeDiskFull, "the host's disk has %v free, of which running workspaces may fill %v; this one needs room for %v "+
			"(stop some, or raise workspaces.disk_overcommit)", free, r.quota.disk, bytes)
	}
	r.quota.disk += bytes
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.quota.disk -= bytes
	}, nil
}
