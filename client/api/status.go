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
	// Seccomp lists the policies that a run can name.
	Seccomp []string    `json:"seccomp"`
	Cores   CoreStatus  `json:"cores"`
	Queue   QueueStatus `json:"queue"`
	Boxes   BoxStatus   `json:"boxes"`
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
}

// QueueStatus counts the work that waits for a core.
type QueueStatus struct {
	Waiting int `json:"waiting"`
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
