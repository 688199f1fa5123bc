package config

import (
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Workspaces holds the operator's policy on workspaces.
type Workspaces struct {
	// Default applies where a request gives no limit, and Max may not be passed.
	Default, Max api.WorkspaceLimits
	// MaxCount bounds the workspaces that exist, and zero turns them off. MaxTenantCount bounds those of one tenant.
	MaxCount, MaxTenantCount int
	// Memory bounds the sum of their memory limits. Zero is automatic.
	Memory api.Size
	// TenantMemory is the same for one tenant. Zero means no bound of its own.
	TenantMemory api.Size
	// AllowRoot lets a request ask to be root of its user namespace.
	AllowRoot bool
	// Cores lists the CPUs of all workspaces. Empty is automatic.
	Cores []int
}

func defaultWorkspaces() Workspaces {
	const hour, week = api.Duration(time.Hour), api.Duration(7 * 24 * time.Hour)
	return Workspaces{
		Default: api.WorkspaceLimits{
			Memory: 512 * api.MiB, Disk: 256 * api.MiB, Inodes: 1 << 16, Processes: 256, Lifetime: 8 * hour, Idle: hour,
		},
		Max: api.WorkspaceLimits{
			Memory: 16 * api.GiB, Disk: 8 * api.GiB, Inodes: 1 << 20, Processes: 4096, Lifetime: week, Idle: week,
		},
		MaxCount: 256, MaxTenantCount: 64, AllowRoot: true,
	}
}

func (w Workspaces) check(r *Faults) {
	checkCPUs(r, "workspaces.cores", w.Cores)
	if w.MaxCount < 0 {
		r.Add("workspaces.max_count", "must not be negative")
	}
	if w.Memory != 0 && w.Memory < minWorkspaceMemory {
		r.Add("workspaces.memory", "must be at least %v", minWorkspaceMemory)
	}
	if w.TenantMemory != 0 && w.TenantMemory < minWorkspaceMemory {
		r.Add("workspaces.tenant_memory", "must be at least %v", minWorkspaceMemory)
	}
	before, defaults := len(r.faults), workspaceDimensions(w.Default)
	for i, most := range workspaceDimensions(w.Max) {
		if fault := most.fault(most.most); fault != "" {
			r.Add("workspaces.max."+most.key, "%s", fault)
		} else if fault := defaults[i].fault(most.value); fault != "" {
			r.Add("workspaces.default."+most.key, "%s", fault)
		}
	}
	if fault := diskFault(w.Default); fault != "" && len(r.faults) == before {
		r.Add("workspaces.default.disk", "%s", fault)
	}
}

// WithLiveKeys returns w with those keys from next that need no restart.
func (w Workspaces) WithLiveKeys(next Workspaces) Workspaces {
	next.Cores = w.Cores
	return next
}

// Fit returns w as it applies under a memory budget: Memory is worked out, and no
// limit is above it. It is zero if runs can spare nothing.
func (w Workspaces) Fit(budget api.Size, runs Limits) (Workspaces, error) {
	// A compiler's limit is generous, and on a small host it is the whole budget.
	kept := min(budget, max(runs.Default.Memory, min(runs.Compile.Memory, budget/2)))
	switch spare := budget - kept; {
	case w.Memory > spare:
		return w, fmt.Errorf("workspaces.memory is %v, but runs and builds need %v of the budget of %v (queue.memory)", w.Memory, kept, budget)
	case w.Memory == 0:
		w.Memory = min(budget/2, spare) / api.MiB * api.MiB
	}
	for _, bound := range []api.Size{w.Memory, w.TenantMemory} {
		if bound >= minWorkspaceMemory {
			w.Max.Memory = min(w.Max.Memory, bound)
		}
	}
	w.Default = w.complete(api.WorkspaceLimits{}, api.WorkspaceLimits{})
	return w, nil
}
