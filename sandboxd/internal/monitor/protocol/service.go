package protocol

import (
	"os"
	"time"

	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// The daemon starts itself again under these names.
const (
	LoaderName = "sandboxd-config"
	ServerName = "sandboxd-server"
)

// Plan is the configuration as the monitor needs it. It never comes from the server, but
// from the loader: a short-lived process that reads the operator's files and nothing else.
type Plan struct {
	// Failure says why the configuration cannot be used.
	Failure string

	Socket, StateDir, ToolchainCache string
	// SocketGroup is negative if only root may connect.
	SocketGroup int
	// Paths and Hide are as in rootfs.Config.
	Paths, Hide, Tools []string
	Policies           []Policy
	FirstUID, UIDCount uint32
	Stock              int
	// DaemonCPUs are for the daemon itself, and RunCPUs for programs.
	DaemonCPUs, RunCPUs []int
	// Ceiling bounds every run, whatever the server asks for.
	Ceiling    boxapi.Limits
	Numbered   NumberedPlan
	Workspaces WorkspacePlan

	// Settings is for the server, and means nothing to the monitor.
	Settings []byte
}

// Policy is a compiled seccomp policy, for boxes without and with a loopback.
type Policy struct {
	Name            string
	Plain, Loopback Filter
}

// Filter holds the parts of a seccomp.Filter.
type Filter struct {
	Program     []byte
	UsesNetwork bool
}

// Start is the server's first request. It is answered once.
type Start struct{ wire.Returns[Started] }

// Started has what the server could not open or find out by itself.
type Started struct {
	Settings                           []byte
	Listener, StateDir, ToolchainCache *os.File
	// Activated says that the listener is systemd's.
	Activated          bool
	Cgroup             string
	FirstUID, UIDCount uint32
	// NoCounter is why the host cannot count instructions, if it cannot.
	NoCounter string
}

// AwaitSignal waits until the operator sends the daemon a signal.
type AwaitSignal struct{ wire.Returns[Signal] }

// Signal asks the server to stop, or else brings the result of reading the configuration again.
type Signal struct {
	Stop     bool
	Settings []byte
	Setup    Handle
	Failure  string
}

// Notify passes the server's status on to systemd. Ready ends a start or a reload, and
// StopWithin announces the stop.
type Notify struct {
	wire.Returns[wire.None]
	Status     string
	Ready      bool
	StopWithin time.Duration
}
