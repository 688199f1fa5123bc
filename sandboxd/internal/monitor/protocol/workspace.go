package protocol

import (
	"os"
	"time"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// WorkspacePlan bounds workspaces, which MaxCount 0 switches off.
type WorkspacePlan struct {
	MaxCount  int
	Max       WorkspaceLimits
	AllowRoot bool
	CPUs      []int
}

// WorkspaceLimits are those that the kernel enforces.
type WorkspaceLimits struct {
	Memory, Disk      int64
	Inodes, Processes int
}

// CreateWorkspace makes a workspace, with the files of From if that is set.
type CreateWorkspace struct {
	wire.Returns[Handle]
	Setup Handle
	// Policy is empty for the one that is made for workspaces.
	Image, Policy string
	// Superuser runs commands as root of the workspace's user namespace.
	Superuser, Loopback bool
	Limits              WorkspaceLimits
	CPUs                []int
	From                Handle
}

// AwaitWorkspace waits until a workspace has lost its init, and every process with it.
type AwaitWorkspace struct {
	wire.Returns[wire.None]
	Workspace Handle
}

// MeasureWorkspace asks what a workspace uses.
type MeasureWorkspace struct {
	wire.Returns[WorkspaceUsage]
	Workspace Handle
}

// WorkspaceUsage answers MeasureWorkspace.
type WorkspaceUsage struct {
	CPU time.Duration
	WorkspaceLimits
}

// StartCommand starts a process in a workspace. Without Argv it is the copier, which
// packs or unpacks an archive.
type StartCommand struct {
	wire.Returns[Command]
	Workspace Handle
	Argv, Env []string
	Dir       string
	Terminal  *TerminalSize
}

// One of these begins the copier's standard input. The path follows, and a NUL.
const (
	CopyPack   = 'p'
	CopyUnpack = 'u'
	CopyImage  = 'i' // packs the root as an image, whatever the path
)

// TerminalSize is in characters.
type TerminalSize struct{ Rows, Columns uint16 }

// Command has a terminal's master, or else the pipes of descriptors 0 to 2.
type Command struct {
	Handle  Handle
	Streams []*os.File
}

// SignalCommand signals a command's process group, unless its main process has ended.
type SignalCommand struct {
	wire.Returns[wire.None]
	Command Handle
	Signal  uint8
}

// AwaitCommand waits for the end of a command's main process.
type AwaitCommand struct {
	wire.Returns[CommandResult]
	Command Handle
}

// CommandResult has the fields of api.CommandResult that the monitor knows.
type CommandResult struct {
	Status, Message  string
	ExitCode, Signal int
	ExecFailed       bool
	Wall             time.Duration
}
