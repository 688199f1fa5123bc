package workspace

import (
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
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
	if w.spec.Tenant != "" && !w.apart {
		return account{tenant: w.spec.Tenant}
	}
	return account{owner: w.owner, apart: w.apart}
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

// share is a number of workspaces and the sum of their memory limits.
type share struct {
	count  int
	memory api.Size
}

type quota struct {
	total   share
	tenants map[account]share
}

func (q *quota) check(who account, memory api.Size, most config.Workspaces) error {
	switch own := q.tenants[who]; {
	case most.MaxCount == 0:
		return refuse.Request(api.CodeForbidden, "the operator has turned workspaces off: workspaces.max_count is 0")
	case own.count >= most.MaxTenantCount:
		return refuse.Request(api.CodeQuotaExceeded, "%v has %d workspaces, and workspaces.max_tenant_count is %d", who, own.count, most.MaxTenantCount)
	case most.TenantMemory > 0 && memory > most.TenantMemory-own.memory:
		return refuse.Request(api.CodeQuotaExceeded, "the workspaces of %v have %v of memory; %v more would pass workspaces.tenant_memory of %v",
			who, own.memory, memory, most.TenantMemory)
	case q.total.count >= most.MaxCount:
		return refuse.Request(api.CodeQuotaExceeded, "the host has %d workspaces, and workspaces.max_count is %d", q.total.count, most.MaxCount)
	case memory > most.Memory-q.total.memory:
		return refuse.Request(api.CodeQuotaExceeded, "the host's workspaces have %v of memory; %v more would pass workspaces.memory of %v",
			q.total.memory, memory, most.Memory)
	}
	return nil
}

func (q *quota) add(who account, count int, memory api.Size) {
	q.total = share{q.total.count + count, q.total.memory + memory}
	own := q.tenants[who]
	q.tenants[who] = share{own.count + count, own.memory + memory}
	if own.count+count == 0 {
		delete(q.tenants, who)
	}
}

// charge takes w's part of the quotas before anything is built. refund follows.
func (r *Registry) charge(w *workspace, most config.Workspaces) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open.Err() != nil {
		return ended(errClosed)
	}
	if err := r.quota.check(w.account(), w.spec.Limits.Memory, most); err != nil {
		return err
	}
	r.quota.add(w.account(), 1, w.spec.Limits.Memory)
	r.charged.Add(1)
	return nil
}

func (r *Registry) refund(w *workspace) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.quota.add(w.account(), -1, -w.spec.Limits.Memory)
	r.charged.Done()
}
