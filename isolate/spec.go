package isolate

import (
	"io"
	"os"
	"time"
)

// Spec describes one run. The caller keeps ownership of every file in it, and
// may close them once Run has returned.
type Spec struct {
	// Argv is the program and its arguments. A name without a slash is looked up
	// in the PATH of Env.
	Argv []string
	// NoPathSearch takes such a name as relative to the working directory instead.
	NoPathSearch bool
	// Dir is the working directory. Empty means /box, or / in an assembled root.
	Dir string
	// Env is the whole environment, as "KEY=value". See DefaultEnv.
	Env []string
	// Files are placed in /box, the working directory. An assembled root takes none.
	Files []File
	// Stdin is the standard input, /dev/null when nil. For the program to reopen
	// it as /dev/stdin it must be readable by everyone; see MemoryFile.
	Stdin *os.File
	// Stdout and Stderr receive the program's output, which counts towards
	// Limits.OutputBytes. Output is counted and dropped where one is nil.
	Stdout, Stderr io.Writer
	// OutputFiles makes the two streams memory files instead of pipes, so that the
	// program never waits for its reader. Stdout and Stderr then get the output after
	// the run. Run may fail with ErrOutputReopened or ErrOutputCharged.
	OutputFiles bool
	// ExpectedOutputBytes of the file for standard output are allocated before the
	// start, at the caller's expense. Further pages count as the program's memory.
	ExpectedOutputBytes int64
	// Direct hands files to the program under descriptor numbers of the caller's
	// choice, in place of the above for 0 to 2. What is written to them is not
	// counted. See Pipe.
	Direct []Descriptor
	// Redirect replaces descriptors 0 to 2, whatever the above made them.
	Redirect Redirects
	Limits   Limits
	Rlimits  Rlimits
	// KillAfterCPU, when above Limits.CPU, lets the program run on until then. Its
	// status is still TimeLimit.
	KillAfterCPU time.Duration
	// CPUs lists the cores that the program may use; none means any.
	CPUs []int
	// User is who the program runs as. When nil, one is leased for this run alone.
	User *User
	// CountInstructions needs hardware counters; see CanCountInstructions.
	CountInstructions bool
	// BeforeStart, if set, is called once the files are in place and no clock runs
	// yet. Programs that talk to each other can wait there to start together.
	BeforeStart func()
}

// Redirects are paths in the box, which the program's process opens as the box's
// user, input first. Outputs are created or emptied, and do not count towards
// Limits.OutputBytes. Waiting for the other end of a FIFO counts as wall time.
type Redirects struct {
	Stdin, Stdout, Stderr string
	// StderrToStdout excludes Stderr.
	StderrToStdout bool
	// Dir, if set, is entered for opening these, and Spec.Dir only afterwards.
	Dir string
}

// Rlimits bound each process. Zero leaves the usual value: no limit on the sizes,
// and 4,096 open files, which only an assembled root can exceed. A value above
// the caller's own hard limit is lowered to it.
type Rlimits struct {
	// AddressSpace and FileSize are bytes.
	AddressSpace, FileSize, OpenFiles int64
}

// Descriptor is a file that a program finds open. Numbers that are skipped get /dev/null.
type Descriptor struct {
	Number int
	File   *os.File
}

// File is one file in /box. Exactly one of Content and Shared is set.
type File struct {
	// Name is relative to /box. Missing parent directories are made.
	Name string
	// Content is copied into a file that the program owns.
	Content io.Reader
	// Shared is a regular file or a directory, readable by everyone, that is
	// mounted read-only instead of being copied. It must be executable by everyone
	// for Executable to have effect.
	Shared     *os.File
	Executable bool
}

// UnlimitedStack, as Limits.StackBytes, leaves the stack to the memory limit. Threads
// then get the C library's own default size, instead of the limit's.
const UnlimitedStack = 1<<63 - 1

// Limits bounds a run. Every field must be positive, and MemoryBytes at least 1 MiB.
type Limits struct {
	// CPU is user plus system time, summed over all threads and processes.
	CPU time.Duration
	// Wall is real time from exec to exit.
	Wall        time.Duration
	MemoryBytes int64
	// Processes counts threads too.
	Processes int
	// OutputBytes covers Stdout and Stderr together.
	OutputBytes int64
	// DiskBytes covers what the program adds to /box, /tmp and /dev/shm together.
	// It has no effect in an assembled root.
	DiskBytes  int64
	StackBytes int64
}

// Status says how a run ended. A fault of the sandbox is an error, not a Status.
type Status string

// The statuses. When several apply, the one listed first wins.
const (
	Cancelled        Status = "cancelled"
	ForbiddenSyscall Status = "forbidden_syscall"
	MemoryLimit      Status = "memory_limit"
	OutputLimit      Status = "output_limit"
	TimeLimit        Status = "time_limit"
	WallLimit        Status = "wall_limit"
	RuntimeError     Status = "runtime_error"
	OK               Status = "ok"
)

// Switches counts how often the program's threads left their core. Processes whose
// parent ignores SIGCHLD are missing from it.
type Switches struct {
	// Voluntary ones are waits, and the exit. Involuntary ones gave way to other work.
	Voluntary, Involuntary int64
}

// Result is the outcome of a run.
type Result struct {
	Status Status
	// Message explains any Status but OK to a person.
	Message string
	// ExitCode is -1 when a signal ended the program, and 127 when ExecFailed.
	ExitCode int
	// Signal is the one that ended the program, or 0.
	Signal int
	// ExecFailed says that the program never started.
	ExecFailed      bool
	CPU, Wall       time.Duration
	PeakMemoryBytes int64
	// Waited is how long the program could have run but had no core. With cgroup
	// v2's pressure figures it covers the whole program, otherwise its first
	// thread; it is negative if the kernel keeps neither.
	Waited time.Duration
	// Throttled is how long the cgroup's CPU quota held the program back.
	Throttled time.Duration
	Switches  Switches
	// Instructions is what the program retired in user mode, if Spec asked for it.
	Instructions uint64
	// Ended is the host's CLOCK_MONOTONIC when the program ended. It orders runs.
	Ended time.Duration
	// StdoutCut and StderrCut say that the output limit cost that stream bytes.
	StdoutCut, StderrCut bool
	// ProcessLimitHit says that a fork or a thread was refused.
	ProcessLimitHit bool
	// DiskFull says that the box had no space or no inodes left at the end.
	DiskFull bool
	// MaxRSSBytes is the largest resident set of any one process, shared pages included.
	MaxRSSBytes int64
	// OOMKilled says that the kernel killed a process at the memory limit.
	OOMKilled bool
	// Killed says that the sandbox ended the program.
	Killed bool
	// SetupError says which change of directory or redirection failed. The program
	// then never started, and the status is RuntimeError.
	SetupError string
}
