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
	// MaxCount bounds the workspaces that exist, and MaxTenantCount those of one tenant.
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

type workspacesTable struct {
	Default        workspaceLimitsTable `toml:"default"`
	Max            workspaceLimitsTable `toml:"max"`
	MaxCount       *int                 `toml:"max_count"`
	MaxTenantCount *int                 `toml:"max_tenant_count"`
	Memory         text                 `toml:"memory"`
	TenantMemory   text                 `toml:"tenant_memory"`
	AllowRoot      *bool                `toml:"allow_root"`
	Cores          []int                `toml:"cores"`
}

type workspaceLimitsTable struct {
	Memory    text `toml:"memory"`
	Disk      text `toml:"disk"`
	Inodes    *int `toml:"inodes"`
	Processes *int `toml:"processes"`
	Lifetime  text `toml:"lifetime"`
	Idle      text `toml:"idle"`
}

func (t workspacesTable) workspaces(r *report, w Workspaces) Workspaces {
	for _, size := range []*text{&t.Memory, &t.TenantMemory} {
		size.set = size.set && size.value != derived
	}
	w.Memory = t.Memory.size(r, "workspaces.memory", w.Memory)
	w.TenantMemory = t.TenantMemory.size(r, "workspaces.tenant_memory", w.TenantMemory)
	w.MaxTenantCount = count(r, "workspaces.max_tenant_count", t.MaxTenantCount, w.MaxTenantCount)
	w.Cores = nilIfEmpty(t.Cores)
	if t.MaxCount != nil { // Zero turns workspaces off.
		w.MaxCount = *t.MaxCount
	}
	if t.AllowRoot != nil {
		w.AllowRoot = *t.AllowRoot
	}
	w.Max = t.Max.limits(r, "workspaces.max.", w.Max)
	// The defaults that the operator did not set follow the others, as in a request.
	w.Default = w.complete(t.Default.limits(r, "workspaces.default.", api.WorkspaceLimits{}), api.WorkspaceLimits{})
	return w
}

func (t workspaceLimitsTable) limits(r *report, prefix string, base api.WorkspaceLimits) api.WorkspaceLimits {
	return api.WorkspaceLimits{
		Memory:    t.Memory.size(r, prefix+"memory", base.Memory),
		Disk:      t.Disk.size(r, prefix+"disk", base.Disk),
		Inodes:    count(r, prefix+"inodes", t.Inodes, base.Inodes),
		Processes: count(r, prefix+"processes", t.Processes, base.Processes),
		Lifetime:  t.Lifetime.duration(r, prefix+"lifetime", base.Lifetime),
		Idle:      t.Idle.duration(r, prefix+"idle", base.Idle),
	}
}

func (w Workspaces) check(r *report) {
	checkCPUs(r, "workspaces.cores", w.Cores)
	if w.MaxCount < 0 {
		r.add("workspaces.max_count", "must not be negative")
	}
	if w.Memory != 0 && w.Memory < minWorkspaceMemory {
		r.add("workspaces.memory", "must be at least %v", minWorkspaceMemory)
	}
	if w.TenantMemory != 0 && w.TenantMemory < minWorkspaceMemory {
		r.add("workspaces.tenant_memory", "must be at least %v", minWorkspaceMemory)
	}
	before, defaults := len(r.faults), workspaceDimensions(w.Default)
	for i, most := range workspaceDimensions(w.Max) {
		if fault := most.fault(most.most); fault != "" {
			r.add("workspaces.max."+most.key, "%s", fault)
		} else if fault := defaults[i].fault(most.value); fault != "" {
			r.add("workspaces.default."+most.key, "%s", fault)
		}
	}
	if fault := diskFault(w.Default); fault != "" && len(r.faults) == before {
		r.add("workspaces.default.disk", "%s", fault)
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
