package api

// Bounds of numbered boxes.
const (
	MaxBoxID = 1 << 31
	// MaxBoxMounts bounds BoxRun.Mounts.
	MaxBoxMounts = 128
	// MaxBoxDescriptors bounds the numbers in BoxRun.Descriptors.
	MaxBoxDescriptors = 48
)

// A run in a numbered box is a POST of a BoxRun that upgrades its connection to
// BoxProtocol. The client then sends the byte BoxStart, which carries by SCM_RIGHTS
// one file for each mount of type MountBind and then one for each of Descriptors.
// It may send BoxStop later, and hanging up ends the run too. The daemon sends one BoxReply.
const (
	BoxProtocol      = "sandboxd-box"
	BoxStart    byte = 'r'
	BoxStop     byte = 's'
)

// Box is a numbered box, whose files outlast its runs.
type Box struct {
	// Path is a directory on the host. Its subdirectory "box" is the caller's between runs.
	Path  string   `json:"path"`
	Quota BoxQuota `json:"quota,omitzero"`
}

// BoxSpec asks for a numbered box.
type BoxSpec struct {
	// A field of Quota that is zero or above the operator's maximum gets that maximum.
	Quota BoxQuota `json:"quota,omitzero"`
}

// BoxQuota bounds the files of a numbered box. A run that passes it is stopped, and
// has StatusOutputLimit.
type BoxQuota struct {
	Disk   Size  `json:"disk_bytes,omitzero"`
	Inodes int64 `json:"inodes,omitzero"`
}

// BoxRun asks for one program to be run in a numbered box.
type BoxRun struct {
	// Argv is the program's path and its arguments. PATH is not searched.
	Argv []string `json:"argv"`
	// Env is the whole environment, as "KEY=value".
	Env []string `json:"env,omitempty"`
	// Dir is the working directory. It is /box when unset.
	Dir string `json:"dir,omitempty"`
	// Mounts are all that the program sees. Each target appears once.
	Mounts []BoxMount `json:"mounts"`
	// Descriptors are the rising numbers of the files that the program inherits.
	// The Go client fills them in.
	Descriptors []int `json:"descriptors,omitempty"`
	// Stdin, Stdout and Stderr are paths in the box, which the program's user opens in this order.
	Stdin          string    `json:"stdin,omitempty"`
	Stdout         string    `json:"stdout,omitempty"`
	Stderr         string    `json:"stderr,omitempty"`
	StderrToStdout bool      `json:"stderr_to_stdout,omitzero"`
	Limits         BoxLimits `json:"limits,omitzero"`
	// ShareNet keeps the caller's network, if the operator allows that.
	ShareNet bool `json:"share_net,omitzero"`
	// KeepSpecialFiles keeps what is neither a regular file nor a directory.
	KeepSpecialFiles bool `json:"keep_special_files,omitzero"`
}

// MountType says what a BoxMount shows.
type MountType string

// The types of mount.
const (
	// MountBind is a directory or regular file that the caller has opened for reading.
	MountBind MountType = "bind"
	// MountBox is the box's own directory.
	MountBox MountType = "box"
	// MountTmp is a directory that the box keeps for this target until it is reset.
	MountTmp   MountType = "tmp"
	MountProc  MountType = "proc"
	MountTmpfs MountType = "tmpfs"
	// MountDev is a minimal /dev.
	MountDev MountType = "dev"
)

// BoxMount is one part of what a program sees.
type BoxMount struct {
	// Target is a clean, absolute path in the box.
	Target   string    `json:"target"`
	Type     MountType `json:"type"`
	Writable bool      `json:"writable,omitzero"`
	NoExec   bool      `json:"no_exec,omitzero"`
	// Recursive includes the mounts below a MountBind.
	Recursive bool `json:"recursive,omitzero"`
}

// BoxLimits bounds a run in a numbered box. A zero field asks for no limit, and a
// field above the operator's maximum for too much: both get that maximum.
type BoxLimits struct {
	CPU Duration `json:"cpu_ms,omitzero"`
	// KillAfterCPU, when above CPU, lets a program that is over its limit run on until then.
	KillAfterCPU Duration `json:"kill_after_cpu_ms,omitzero"`
	Wall         Duration `json:"wall_ms,omitzero"`
	// Memory covers all processes. When zero, it follows from AddressSpace or is the operator's default.
	Memory Size `json:"memory_bytes,omitzero"`
	// AddressSpace applies to each process. Zero leaves it unlimited.
	AddressSpace Size `json:"address_space_bytes,omitzero"`
	Stack        Size `json:"stack_bytes,omitzero"`
	// FileSize applies to each file.
	FileSize Size `json:"file_size_bytes,omitzero"`
	// Processes counts threads too.
	Processes int `json:"processes,omitzero"`
	OpenFiles int `json:"open_files,omitzero"`
}

// BoxResult is the outcome of a BoxRun. A run that was stopped has StatusCancelled.
type BoxResult struct {
	Status Status `json:"status"`
	// ExitCode is -1 when the program did not exit by itself, and 127 when ExecFailed.
	ExitCode   int    `json:"exit_code"`
	Signal     int    `json:"signal,omitzero"`
	ExecFailed bool   `json:"exec_failed,omitzero"`
	Message    string `json:"message"`
	// SetupError says why the working directory or a redirection could not be opened.
	SetupError string `json:"setup_error,omitempty"`
	// Killed says that the daemon ended the program, and OOMKilled that the kernel
	// ended one of its processes for want of memory.
	Killed    bool `json:"killed,omitzero"`
	OOMKilled bool `json:"oom_killed,omitzero"`
	// OverQuota says that the run passed its box's quota, whatever the status.
	OverQuota bool  `json:"over_quota,omitzero"`
	Usage     Usage `json:"usage"`
	// MaxRSS is the largest resident set of any one process.
	MaxRSS Size `json:"max_rss_bytes"`
}

// BoxReply ends an upgraded connection. Exactly one field is set.
type BoxReply struct {
	Result *BoxResult `json:"result,omitempty"`
	Error  *Error     `json:"error,omitempty"`
}
