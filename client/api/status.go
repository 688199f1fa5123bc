package api

// HostStatus says whether the daemon is ready and what its host enforces.
type HostStatus struct {
	Ready   bool   `json:"ready"`
	Version string `json:"version"`
	Kernel  string `json:"kernel"`
	// Cgroup is the back end in use: "v2" or "v1".
	Cgroup string `json:"cgroup"`
	// Enforced lists the limits and protections that the start-up self-test saw at work.
	Enforced []string `json:"enforced"`
	// InstructionCounter says whether a request may set count_instructions.
	InstructionCounter CounterStatus `json:"instruction_counter"`
	// Seccomp lists the policies that a run can name.
	Seccomp []string `json:"seccomp"`
	// Networks lists those that the caller's runs and workspaces can name.
	Networks []string     `json:"networks"`
	Cores    CoreStatus   `json:"cores"`
	Queue    QueueStatus  `json:"queue"`
	Memory   MemoryStatus `json:"memory"`
	Boxes    BoxStatus    `json:"boxes"`
	UIDs     UIDRange     `json:"uids"`
	// Warming counts the warm caches that are still to be made or checked. Until then builds are slower.
	Warming int `json:"warming,omitempty"`
	// Workspaces counts those of every user.
	Workspaces WorkspaceStatus `json:"workspaces"`
	// Defaults apply where a request gives no limit; Maximums may not be passed.
	// Defaults leaves out the limits that follow from others.
	Defaults Limits `json:"default_limits"`
	Maximums Limits `json:"max_limits"`
	// MaxFile bounds one stored file.
	MaxFile Size `json:"max_file_bytes"`
}

// CoreStatus counts the cores that runs can lease.
type CoreStatus struct {
	Total int `json:"total"`
	Busy  int `json:"busy"`
	// Each lists the cores in order.
	Each []CoreUse `json:"each"`
}

// CoreUse says who holds one core.
type CoreUse struct {
	// CPU is the number of the CPU that programs are pinned to.
	CPU  int  `json:"cpu"`
	Busy bool `json:"busy"`
	// Tenant is empty on an idle core, and for work that names no tenant.
	Tenant string `json:"tenant,omitempty"`
	// Workspaces marks a core that is busy because workspaces have borrowed it.
	Workspaces bool `json:"workspaces,omitzero"`
	// Held is how long the present lease has lasted.
	Held Duration `json:"held_ms,omitzero"`
}

// MaxStatusTenants bounds the tenants that a QueueStatus lists.
const MaxStatusTenants = 32

// QueueStatus counts the work that waits for a core.
type QueueStatus struct {
	// Waiting counts the runs and submissions that have not started.
	Waiting int `json:"waiting"`
	// Live and Batch split Waiting by priority.
	Live  int `json:"live"`
	Batch int `json:"batch"`
	// Tenants lists those with the most work, busiest first.
	Tenants []TenantLoad `json:"tenants"`
	// MoreTenants counts those with work that Tenants leaves out.
	MoreTenants int `json:"more_tenants"`
	// BatchShare is batch's part of the core time while live work waits too.
	BatchShare float64 `json:"batch_share,omitzero"`
}

// TenantLoad counts one tenant's work.
type TenantLoad struct {
	// Tenant is empty for work that names none.
	Tenant string `json:"tenant"`
	// Waiting and Running count runs and submissions.
	Waiting int `json:"waiting"`
	Running int `json:"running"`
}

// MemoryStatus sets the memory limits of the running work against their budget.
type MemoryStatus struct {
	Budget   Size `json:"budget_bytes"`
	Admitted Size `json:"admitted_bytes"`
}

// WorkspaceStatus says what workspaces have taken from runs.
type WorkspaceStatus struct {
	Count int `json:"count"`
	// Running counts those of them that are not stopped.
	Running int `json:"running"`
	// Memory is the sum of the limits of those, up to MaxMemory. It comes out of
	// the budget, and is not counted as admitted.
	Memory    Size `json:"memory_bytes"`
	MaxMemory Size `json:"max_memory_bytes"`
	// CPUs is where they run. It is empty if they borrow a core and have none now.
	CPUs []int `json:"cpus"`
}

// UIDRange is the UIDs, and the equal GIDs, that boxes lease.
type UIDRange struct {
	First uint32 `json:"first"`
	Count uint32 `json:"count"`
}

// BoxStatus counts boxes and what they hold.
type BoxStatus struct {
	// Ready boxes are built and wait for a run.
	Ready int `json:"ready"`
	// Active boxes are in use or being torn down.
	Active int `json:"active"`
	// LeasedUIDs are held by runs and submissions.
	LeasedUIDs int `json:"leased_uids"`
	// DyingCgroups are removed but not yet freed by the kernel.
	DyingCgroups int `json:"dying_cgroups"`
}
