package api

// Run asks for one program to be run in a box of its own. Only Argv is required.
type Run struct {
	// Argv is the program and its arguments. A name without a slash is looked
	// up in the box's PATH. No shell is involved.
	Argv []string `json:"argv"`
	// Env adds to or replaces the default PATH, HOME and LANG.
	Env map[string]string `json:"env,omitempty"`
	// ExactEnv leaves the default variables out.
	ExactEnv bool `json:"exact_env,omitzero"`
	// ShortDir names the working directory /w, as go-judge does. It excludes Image.
	ShortDir bool `json:"short_dir,omitzero"`
	// MergeStderr sends the program's standard error to its standard output.
	MergeStderr bool `json:"merge_stderr,omitzero"`
	// Rlimits apply to each process, beside Limits.
	Rlimits Rlimits `json:"rlimits,omitzero"`
	// Stdin is the standard input; it is empty when unset.
	Stdin Source `json:"stdin,omitzero"`
	// Files land in /box, the working directory, under their relative names.
	Files map[string]Source `json:"files,omitempty"`
	// Collect names the files in /box to store once the program has ended.
	Collect []string `json:"collect,omitempty"`
	Limits  Limits   `json:"limits,omitzero"`
	// CountInstructions asks for Usage.Instructions. A host without hardware counters refuses it.
	CountInstructions bool `json:"count_instructions,omitzero"`
	// Image is the tag or digest of the root that the program sees. When unset, that is the host's.
	Image string `json:"image,omitempty"`
	// Deterministic turns address randomisation off, and fixes the time zone, the
	// locale and hash seeds. Env still has the last word.
	Deterministic bool `json:"deterministic,omitzero"`
	// Network says what the program can reach. When unset, that is nothing.
	Network Network `json:"network,omitempty"`
	// Seccomp names the system call policy: "strict", "default" (when unset),
	// "compile", or one that the operator added.
	Seccomp  string   `json:"seccomp,omitempty"`
	Tenant   string   `json:"tenant,omitempty"`
	Priority Priority `json:"priority,omitempty"`
	// Share, from MinShare to 1, multiplies the tenant's weight in the queue. The latest that
	// a tenant has named holds for all of its work, until it has none.
	Share float64 `json:"share,omitzero"`
}

// Rlimits make an allocation fail, where Limits.Memory ends the program. Zero is no limit.
// They count memory that is never touched, which breaks many runtimes.
type Rlimits struct {
	AddressSpace Size `json:"address_space_bytes,omitzero"`
	Data         Size `json:"data_bytes,omitzero"`
}

// Limits bounds a run. A zero field takes the daemon's default.
type Limits struct {
	// CPU is user plus system time, summed over all threads and processes.
	CPU Duration `json:"cpu_ms,omitzero"`
	// Wall is real time from exec to exit.
	Wall Duration `json:"wall_ms,omitzero"`
	// Memory covers all processes, and what they write to the box's file system.
	Memory Size `json:"memory_bytes,omitzero"`
	// Processes counts threads too.
	Processes int `json:"processes,omitzero"`
	// Output covers standard output and standard error together.
	Output Size `json:"output_bytes,omitzero"`
	// Disk covers what the program writes to /box, /tmp and /dev/shm together.
	Disk Size `json:"disk_bytes,omitzero"`
	// Stack is the main thread's stack. It defaults to Memory.
	Stack Size `json:"stack_bytes,omitzero"`
	// CPUs is the number of cores leased to the run.
	CPUs int `json:"cpus,omitzero"`
}

// Priority says which work goes first when cores are short.
type Priority string

// The priorities. An empty one means PriorityLive.
const (
	PriorityLive  Priority = "live"
	PriorityBatch Priority = "batch"
)

// Status says how a run ended.
type Status string

// The statuses. When several apply, the one listed first wins.
const (
	// StatusInternalError is a fault of the daemon or its host, never of the program.
	StatusInternalError    Status = "internal_error"
	StatusCancelled        Status = "cancelled"
	StatusForbiddenSyscall Status = "forbidden_syscall"
	StatusMemoryLimit      Status = "memory_limit"
	StatusOutputLimit      Status = "output_limit"
	StatusTimeLimit        Status = "time_limit"
	StatusWallLimit        Status = "wall_limit"
	// StatusRuntimeError is an exit code other than 0, a fatal signal, or a
	// program that could not be executed.
	StatusRuntimeError Status = "runtime_error"
	StatusOK           Status = "ok"
)

// Result is the outcome of a run.
type Result struct {
	Status Status `json:"status"`
	// ExitCode is the program's own. It is -1 when the program did not exit by
	// itself, and 127 when it could not be executed.
	ExitCode int `json:"exit_code"`
	// Signal is the number of the signal that ended the program, if one did.
	Signal int `json:"signal,omitzero"`
	// ExecFailed says that the program never started; Message has the reason.
	ExecFailed bool `json:"exec_failed,omitzero"`
	// Message explains the status to a person. Its wording may change.
	Message string `json:"message"`
	Usage   Usage  `json:"usage"`
	Stdout  Output `json:"stdout"`
	Stderr  Output `json:"stderr"`
	// Files has one entry for each name in Run.Collect.
	Files map[string]Collected `json:"files,omitempty"`
	// Image is the one that the program ran in, if it ran in one.
	Image ImageDigest `json:"image,omitempty"`
	// Network is present if the program ran with an allowlist.
	Network *NetworkReport `json:"network,omitempty"`
}

// Usage is what a run consumed.
type Usage struct {
	CPU  Duration `json:"cpu_ms"`
	Wall Duration `json:"wall_ms"`
	// Memory is the peak.
	Memory Size `json:"memory_bytes"`
	// MemoryEstimated says that the host's kernel keeps no peak, so that Memory is less
	// exact. The memory limit is as exact as on any other host.
	MemoryEstimated bool `json:"memory_estimated,omitzero"`
	// CPUWait is how long the program could have run, but had no core.
	CPUWait OptionalDuration `json:"cpu_wait_ms,omitzero"`
	// Throttled is how long a CPU quota held the program back.
	Throttled Duration `json:"throttled_ms"`

	// A program can set the counts below exactly, so a hidden test has none of them.

	// VoluntarySwitches are waits. InvoluntarySwitches gave the core to other work.
	VoluntarySwitches   int64 `json:"voluntary_switches,omitzero"`
	InvoluntarySwitches int64 `json:"involuntary_switches,omitzero"`
	// Instructions were retired in user mode. They are counted only on request.
	Instructions uint64 `json:"instructions,omitzero"`
}

// Collected is a file taken from a box, or the reason why it could not be.
type Collected struct {
	ID    FileID `json:"id,omitempty"`
	Size  Size   `json:"size"`
	Error string `json:"error,omitempty"`
	// TooLarge says that the file is there, and that its size is the Error.
	TooLarge bool `json:"too_large,omitzero"`
}
