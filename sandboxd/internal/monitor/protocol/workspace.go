package protocol

import (
	"os"
	"time"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// WorkspacePlan bounds workspaces, which MaxCount 0 switches off.
type WorkspacePlan struct {
	MaxCount             int
	Max                  WorkspaceLimits
	AllowRoot, AllowBoot bool
	CPUs                 []int
}

// WorkspaceLimits are those that the kernel enforces.
type WorkspaceLimits struct {
	Memory, Disk      int64
	Inodes, Processes int
	// CPUPercent is of one core, and zero for no limit.
	CPUWeight, CPUPercent int
}

// MakeDisk makes the place for a workspace's files, which lasts until RemoveDisk. The server
// chooses the name, of letters and digits. With none, the image is only made ready for later disks.
type MakeDisk struct {
	wire.Returns[wire.None]
	Disk string
	// Image is empty for the host's root.
	Image string
	// Attributes, if set, has a record "UID GID OCTAL-MODE PATH\x00" for each entry of the image.
	Attributes *os.File
}

// ForkDisk makes a disk with the files of From. It shares them, but copies what a
// workspace that runs has changed, which must then fit in Limits.
type ForkDisk struct {
	wire.Returns[wire.None]
	Disk, From string
	Limits     WorkspaceLimits
}

// RemoveDisk deletes a disk that is not in use, if it exists.
type RemoveDisk struct {
	wire.Returns[wire.None]
	Disk string
}

// StartWorkspace runs a workspace on a disk that is not in use. Release stops it.
type StartWorkspace struct {
	wire.Returns[Handle]
	Disk  string
	Setup Handle
	// Policy is empty for the one that is made for workspaces.
	Policy string
	// Superuser runs commands as root of the workspace's user namespace.
	Superuser, Loopback bool
	// Fresh asks for the home and the accounts that a new disk lacks.
	Fresh bool
	// Boot starts systemd, and needs Superuser.
	Boot   bool
	Limits WorkspaceLimits
	// SharedMemory bounds all workspaces together from now on.
	SharedMemory int64
	CPUs         []int
}

// NotStopped is the code of a failed start that may have left processes.
const NotStopped = "not_stopped"

// AwaitWorkspace waits until a workspace has lost its PID 1, and every process with it.
type AwaitWorkspace struct {
	wire.Returns[CommandResult]
	Workspace Handle
}

// PowerOff asks a workspace's systemd to shut down.
type PowerOff struct {
	wire.Returns[wire.None]
	Workspace Handle
}

// OpenSocket asks for a TCP socket in a workspace's network, for the server to connect.
type OpenSocket struct {
	wire.Returns[*os.File]
	Workspace Handle
	IPv6      bool
}

// MeasureWorkspace asks what a workspace uses.
type MeasureWorkspace struct {
	wire.Returns[WorkspaceUsage]
	Workspace Handle
}

// WorkspaceUsage answers MeasureWorkspace.
type WorkspaceUsage struct {
	CPU               time.Duration
	Memory, Disk      int64
	Inodes, Processes int
}

// StartCommand starts a process in a workspace. Without Argv it is the copier, which
// packs or unpacks an archive.
type StartCommand struct {
	wire.Returns[Command]
	Workspace Handle
	Argv, Env []string
	Dir       string
	Terminal  *TerminalSize
	// ReadAll lets the copier read every file, if none of them is the host's.
	ReadAll bool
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
