package config

import (
	"cmp"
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
	// Memory bounds what they use together. Zero is automatic.
	Memory api.Size
	// The limits of those that run may add up to this many times Memory, and the host's free disk.
	MemoryOvercommit, DiskOvercommit float64
	// TenantMemory bounds the sum of the limits of one tenant's that run. Zero means no bound of its own.
	TenantMemory api.Size
	// AllowRoot lets a request ask to be root of its user namespace, and AllowBoot to start systemd.
	AllowRoot, AllowBoot bool
	// Cores lists the CPUs of all workspaces. Empty is automatic.
	Cores []int
}

func defaultWorkspaces() Workspaces {
	const hour = api.Duration(time.Hour)
	return Workspaces{
		Default: api.WorkspaceLimits{
			Memory: 512 * api.MiB, Disk: 256 * api.MiB, Inodes: 1 << 16, Processes: 256, Lifetime: 8 * hour, Idle: hour, CPUWeight: 100,
		},
		Max: api.WorkspaceLimits{
			Memory: 16 * api.GiB, Disk: 8 * api.GiB, Inodes: 1 << 20, Processes: 4096, Lifetime: year, Idle: year, CPUWeight: 10_000,
		},
		MaxCount: 1024, MaxTenantCount: 256, MemoryOvercommit: 1, DiskOvercommit: 1, AllowRoot: true,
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
	checkOvercommit(r, "workspaces.memory_overcommit", w.MemoryOvercommit)
	checkOvercommit(r, "workspaces.disk_overcommit", w.DiskOvercommit)
	defaults := workspaceDimensions(w.Default)
	for i, most := range workspaceDimensions(w.Max) {
		required := i < len(defaults)-optionalLimits
		if fault := most.fault(most.most); fault != "" && (required || most.value != 0) {
			r.Add("workspaces.max."+most.key, "%s", fault)
		} else if fault := defaults[i].fault(cmp.Or(most.value, most.most)); fault != "" && (required || defaults[i].value != 0) {
			r.Add("workspaces.default."+most.key, "%s", fault)
		}
	}
}

func checkOvercommit(r *Faults, key string, ratio float64) {
	if !(ratio >= 1 && ratio <= 100) {
		r.Add(key, "must be from 1 to 100")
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
	w.Default = w.Clamp(w.Default)
	return w, nil
}
