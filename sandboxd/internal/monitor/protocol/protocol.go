// Package protocol defines what the daemon's server process may ask of its root monitor.
// No request holds a host path, a filter program, a mount option or a UID: the server names
// what the monitor's Plan provides, or passes files that it has open itself.
package protocol

import (
	"os"
	"time"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// ServerID is the UID and the GID of the server. No range of box UIDs can include it.
const ServerID = 1<<31 - 1

// The built-in seccomp policies that the server chooses by itself.
const (
	DefaultPolicy = "default"
	CompilePolicy = "compile"
)

// Handle stands for a setup, a box, a user, a workspace or a command until Release. Zero is none.
type Handle uint64

// FirstSetup is the root, filters and tools of the start, and serves a request that names no setup.
const FirstSetup Handle = 1

// Release frees what a handle stands for.
type Release struct {
	wire.Returns[wire.None]
	Handle Handle
}

// LeaseUser asks for a UID that several boxes can share. The monitor picks it.
type LeaseUser struct{ wire.Returns[Handle] }

// Kind says how a box is built. Image names a sealed tree, or is empty for the host's root.
type Kind struct {
	Setup                              Handle
	Image, Policy                      string
	FixedAddresses, Loopback, ShortDir bool
}

// Stock starts or stops building boxes of a kind ahead.
type Stock struct {
	wire.Returns[wire.None]
	Kind Kind
	Keep bool
}

// File is one file in /box: a copy of From or of Data, or with Shared a read-only mount of From.
type File struct {
	Name               string
	Data               []byte
	From               *os.File
	Shared, Executable bool
}

// Take asks for a box with files in it. Without a User it gets one of its own.
type Take struct {
	wire.Returns[Handle]
	Kind  Kind
	User  Handle
	Files []File
}

// Program is what runs in a box. The fields are those of isolate.Spec.
type Program struct {
	Argv, Env []string
	Direct    []boxapi.Descriptor
	Limits    boxapi.Limits
	CPUs      []int
}

// Run runs a program in Box or, without one, in a box that it takes first and that lasts
// beyond the run only if Keep is set. Cancelling it stops the program, which still has a result.
type Run struct {
	wire.Returns[Ran]
	Box  Handle
	Take Take
	Keep bool

	Program                                     Program
	MergeStderr, CountInstructions, OutputFiles bool
	NoNewFiles                                  bool
	ExpectedOutput, AddressSpace, Data          int64
	// HeadBytes, if set, is how much of each piped stream is kept.
	HeadBytes int64
}

// Ran is the end of a Run.
type Ran struct {
	Box            Handle
	Result         boxapi.Result
	Stdout, Stderr Output
	// These stand for isolate's errors of the same names. There is then no Result.
	OutputReopened, OutputCharged bool
	Timings                       []Timing
}

// Output is a stream of Size bytes, of which the first Kept are in File.
type Output struct {
	File       *os.File
	Size, Kept int64
}

// Timing is how long a phase of some box took.
type Timing struct {
	Phase boxapi.Phase
	Took  time.Duration
}

// Open and List collect what a run left in its box, as isolate.Box's methods do.
type (
	Open struct {
		wire.Returns[Collected]
		Box  Handle
		Name string
	}
	List struct {
		wire.Returns[Collected]
		Box   Handle
		Dir   string
		Limit int
	}
)

// Collected has a Fault if the program left nothing usable.
type Collected struct {
	File  *os.File
	Names []string
	Fault *boxapi.FileError
}

// Listen asks for a TCP socket that is bound to the loopback of a box or a workspace.
type Listen struct {
	wire.Returns[*os.File]
	In   Handle
	Port uint16
}

// Pipe asks for a pipe's read and write ends. The kernel caps the pipes of any user but
// root, so programs that enlarge theirs could otherwise shrink those of other runs.
type Pipe struct{ wire.Returns[[]*os.File] }

// OpenTool opens a compiler or runtime, by its place in Plan.Tools, so that it can be hashed.
type OpenTool struct {
	wire.Returns[*os.File]
	Setup  Handle
	Number int
}

// SealImage gives an unpacked tree to root, for good. Only then can boxes be built on it.
// OpenInImage opens one entry of it, and RemoveImage deletes a tree, sealed or not.
type (
	SealImage struct {
		wire.Returns[wire.None]
		Image string
	}
	OpenInImage struct {
		wire.Returns[*os.File]
		Image, Name string
	}
	RemoveImage struct {
		wire.Returns[wire.None]
		Image string
	}
)

// Count asks what the monitor holds. Counting dying cgroups is slow on cgroup v1.
type Count struct {
	wire.Returns[Counts]
	Dying bool
}

// Counts answers Count.
type Counts struct {
	Ready, Active, LeasedUIDs, DyingCgroups int
	Timings                                 []Timing
}
