package container

import (
	"cmp"
	"io"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
)

// Command describes a process.
type Command struct {
	// Argv, when empty, is bash if the root has it, and otherwise sh.
	Argv, Env []string
	// Dir is api.WorkspaceDir when empty.
	Dir      string
	Terminal *api.TerminalSize
	// A writer that blocks holds up the command and Wait. After one has failed,
	// its output is dropped. With a Terminal, all goes to Stdout.
	Stdout, Stderr io.Writer
}

// Process is a command that has started. Wait must be called.
type Process struct {
	monitor *boxes.Monitor
	handle  protocol.Handle
	streams *streams
	wait    func() api.CommandResult
}

// Start returns once the command's process exists.
func (c *Container) Start(command Command) (*Process, error) {
	if len(command.Argv) == 0 {
		command.Argv = []string{"/bin/sh", "-c", `SHELL=$(command -v bash) || SHELL=/bin/sh; export SHELL; exec "$SHELL"`}
	}
	return c.start(command, false)
}

// start takes an empty Argv for the copier, and readAll as in protocol.StartCommand.
func (c *Container) start(command Command, readAll bool) (*Process, error) {
	request := protocol.StartCommand{Workspace: c.handle, Argv: command.Argv, Env: command.Env, Dir: cmp.Or(command.Dir, api.WorkspaceDir), ReadAll: readAll}
	if size := command.Terminal; size != nil {
		request.Terminal = &protocol.TerminalSize{Rows: size.Rows, Columns: size.Columns}
	}
	started, err := boxes.Ask(c.monitor, request)
	if err != nil {
		return nil, err
	}
	p := &Process{monitor: c.monitor, handle: started.Handle}
	p.wait = sync.OnceValue(p.finish)
	if p.streams, err = newStreams(started.Streams, c.pace); err != nil {
		_ = p.Signal(unix.SIGKILL)
		p.monitor.Release(p.handle)
		p.streams.close()
		return nil, err
	}
	p.streams.start(command.Stdout, command.Stderr)
	return p, nil
}

// Stdin blocks while nobody reads, and fails once the command has ended.
// Closing that of a terminal does nothing.
func (p *Process) Stdin() io.WriteCloser { return p.streams.stdin() }

// Signal signals the command's process group, unless its main process has ended.
func (p *Process) Signal(signal unix.Signal) error {
	_, err := boxes.Ask(p.monitor, protocol.SignalCommand{Command: p.handle, Signal: uint8(signal)})
	return err
}

// Resize does nothing to a command without a terminal.
func (p *Process) Resize(size api.TerminalSize) error { return p.streams.resize(size) }

// Wait returns once the main process has ended and its output has been written.
// What its children write afterwards is dropped.
func (p *Process) Wait() api.CommandResult { return p.wait() }

func (p *Process) finish() api.CommandResult {
	defer p.monitor.Release(p.handle)
	defer p.streams.finish()
	return resultOf(boxes.Ask(p.monitor, protocol.AwaitCommand{Command: p.handle}))
}

func resultOf(r protocol.CommandResult, err error) api.CommandResult {
	if err != nil {
		return api.CommandResult{Status: api.StatusInternalError, ExitCode: -1, Message: err.Error()}
	}
	return api.CommandResult{
		Status: api.Status(r.Status), Message: r.Message, ExitCode: r.ExitCode, Signal: r.Signal, ExecFailed: r.ExecFailed, Wall: api.Duration(r.Wall),
	}
}
