package monitor

import (
	"context"
	"os"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/statedir"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// Workspaces is the optional part that runs workspaces.
type Workspaces interface {
	MakeDisk(context.Context, protocol.MakeDisk) (wire.None, error)
	ForkDisk(context.Context, protocol.ForkDisk) (wire.None, error)
	RemoveDisk(context.Context, protocol.RemoveDisk) (wire.None, error)
	Run(context.Context, protocol.StartWorkspace) (protocol.Handle, error)
	Await(context.Context, protocol.AwaitWorkspace) (protocol.CommandResult, error)
	Measure(context.Context, protocol.MeasureWorkspace) (protocol.WorkspaceUsage, error)
	PowerOff(context.Context, protocol.PowerOff) (wire.None, error)
	OpenSocket(context.Context, protocol.OpenSocket) (*os.File, error)
	Start(context.Context, protocol.StartCommand) (protocol.Command, error)
	Signal(context.Context, protocol.SignalCommand) (wire.None, error)
	AwaitCommand(context.Context, protocol.AwaitCommand) (protocol.CommandResult, error)
	// ForgetImage drops what was made ready for an image's disks. Those that exist keep it.
	ForgetImage(image string) error
	Close() error
}

// Trees returns the images, and the state directory that they are in.
func (m *Monitor) Trees() statedir.Trees { return m.trees }
