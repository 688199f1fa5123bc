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
	// KillOne lets the other processes go on when one is killed for lack of memory.
	// The status is still MemoryLimit, unless they then have to be stopped.
	KillOne bool
	// CPUs lists the cores that the program may use; none means any.
	CPUs []int
	// User is who the program runs as. When nil, one is leased for this run alone.
	User *User
	// NoNewFiles takes the write permission from /box. It is a contest's rule and no
	// protection: the program owns the directory.
	NoNewFiles bool
	// CountInstructions needs hardware counters; see CanCountInstructions.
	CountInstructions bool
	// BeforeStart, if set, is called once the files are in place and no clock runs
	// yet. Programs that talk to each other can wait there to start together.
	BeforeStart func()
	// AfterStart, if set, is called once the box holds Stdin and Direct. The caller may
	// close them there, so that its own copies do not keep a pipe open.
	AfterStart func()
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
	// Data bounds the bytes of private memory that are writable.
	Data int64
}
