package monitor

import (
	"context"
	"os"

	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// table lists every request that root answers, each with when it is allowed. Package
// protocol defines them.
func (m *Monitor) table() []wire.Handler {
	table := []wire.Handler{
		wire.Handle(m.leaseUser),       // LeaseUser
		wire.Handle(m.stock),           // Stock: for a known policy and a sealed image, up to maxStocks
		wire.Handle(m.take),            // Take: likewise, with files that the server can read
		wire.Handle(m.run),             // Run: once in each box, within the plan's ceiling and cores
		wire.Handle(m.openFile),        // Open: after the run, below /box, following no link
		wire.Handle(m.listFiles),       // List: likewise
		wire.Handle(m.sleepers),        // Sleepers: for the threads of a box that the server holds
		wire.Handle(m.waits),           // Waits: likewise
		wire.Handle(m.holds),           // Holds: likewise
		wire.Handle(m.listen),          // Listen: in a network namespace other than the host's
		wire.Handle(m.Handles.release), // Release
		wire.Handle(m.pipe),            // Pipe
		wire.Handle(m.count),           // Count
		wire.Handle(m.openTool),        // OpenTool: read-only, from a setup's list
		wire.Handle(m.sealImage),       // SealImage: if all in the tree is the server's
		wire.Handle(m.openInImage),     // OpenInImage: read-only, in a sealed tree, following no link
		wire.Handle(m.removeImage),     // RemoveImage: in images/trees of the state directory
	}
	if s := m.service; s != nil {
		table = append(table,
			wire.Handle(s.start),       // Start: once
			wire.Handle(s.awaitSignal), // AwaitSignal
			wire.Handle(s.notify),      // Notify
		)
	}
	// Unless isolate.max_boxes is 0, and only with the rights of a client that is connected.
	if n := m.numbered; n != nil {
		table = append(table,
			wire.Handle(n.Init),    // InitNumbered
			wire.Handle(n.Find),    // FindNumbered
			wire.Handle(n.Cleanup), // CleanupNumbered
			wire.Handle(n.Run),     // RunNumbered: within the plan's ceiling and cores
		)
	}
	if w := m.workspaces; w != nil {
		table = append(table,
			wire.Handle(w.MakeDisk),     // MakeDisk: on a sealed image or the host's root, never if workspaces.max_count is 0
			wire.Handle(w.ForkDisk),     // ForkDisk: within the plan's bounds
			wire.Handle(w.RemoveDisk),   // RemoveDisk: unless it is in use
			wire.Handle(w.Run),          // StartWorkspace: within the plan's bounds, on a disk that is not in use
			wire.Handle(w.Await),        // AwaitWorkspace: for a workspace that the server holds
			wire.Handle(w.Measure),      // MeasureWorkspace: likewise
			wire.Handle(w.PowerOff),     // PowerOff: likewise
			wire.Handle(w.OpenSocket),   // OpenSocket: likewise
			wire.Handle(w.Start),        // StartCommand: likewise
			wire.Handle(w.Signal),       // SignalCommand: for a command that the server holds
			wire.Handle(w.AwaitCommand), // AwaitCommand: likewise
		)
	}
	return table
}

// Numbered is the optional part that keeps numbered boxes.
type Numbered interface {
	Init(context.Context, protocol.InitNumbered) (protocol.NumberedInfo, error)
	Find(context.Context, protocol.FindNumbered) (protocol.NumberedInfo, error)
	Cleanup(context.Context, protocol.CleanupNumbered) (wire.None, error)
	Run(context.Context, protocol.RunNumbered) (isolate.Result, error)
	Close() error
}

// networked is a box or a workspace. The caller closes the namespace.
type networked interface {
	Network() (*os.File, error)
}
