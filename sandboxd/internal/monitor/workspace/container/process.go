package container

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/message"
)

// rootCapabilities let root manage the files and processes of its user namespace, as a
// package manager does. None opens up mounts, networking, tracing or devices.
const rootCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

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
	container *Container
	id        uint64
	program   string
	dir       string
	events    *message.Conn
	streams   *streams
	started   time.Time
	// oomKills is the container's count at the start.
	oomKills int64
	// failure is the child's report of what kept it from running.
	failure event
	wait    func() api.CommandResult
}

// Start returns once the command's process exists.
func (c *Container) Start(command Command) (*Process, error) {
	if len(command.Argv) == 0 {
		command.Argv = []string{"/bin/sh", "-c", `SHELL=$(command -v bash) || SHELL=/bin/sh; export SHELL; exec "$SHELL"`}
	}
	return c.start(command, c.filter.BPF())
}

// start takes an empty Argv for the copier.
func (c *Container) start(command Command, filter []byte) (*Process, error) {
	p := &Process{container: c, id: c.commands.Add(1), dir: cmp.Or(command.Dir, api.WorkspaceDir), started: time.Now()}
	p.wait = sync.OnceValue(p.finish)
	if len(command.Argv) > 0 {
		p.program = command.Argv[0]
	}
	err := p.order(command, filter)
	if err == nil {
		err = p.awaitStart()
	}
	if err != nil {
		if p.events != nil {
			p.events.Close()
		}
		if p.streams != nil {
			p.streams.close()
		}
		if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) || errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
			err = refuse(api.CodeInUse, "the workspace has stopped; fork it to get at its files")
		}
		return nil, err
	}
	p.streams.start(command.Stdout, command.Stderr)
	return p, nil
}

func (p *Process) order(command Command, filter []byte) (err error) {
	c := p.container
	o := order{
		id: p.id, uid: c.userID(), terminal: command.Terminal != nil, filter: filter,
		dir: p.dir, argv: command.Argv, env: command.Env,
	}
	if c.superuser {
		o.capabilities = rootCapabilities
	}
	if p.streams, o.stdio, err = c.openStreams(command.Terminal); err != nil {
		return err
	}
	defer message.CloseAll(o.stdio[:]...)
	if p.events, o.events, err = message.Pair(); err != nil {
		return err
	}
	defer message.CloseAll(o.events)
	p.oomKills = c.oomKills()
	return o.send(c.control)
}

func (c *Container) oomKills() int64 {
	now, _ := c.group.Current() // fails once the container is destroyed, when it no longer matters
	return now.OOMKills
}

func (p *Process) awaitStart() error {
	for {
		e, err := receiveEvent(p.events)
		switch errno := unix.Errno(e.Value); {
		case err != nil || e.Kind == eventStarted:
			return err
		case e.Kind != eventRefused:
			p.failure = e
		case errno == unix.EBUSY:
			return refuse(api.CodeQueueFull, "the workspace already runs %d commands, which is the limit", api.MaxWorkspaceCommands)
		case errno == unix.EAGAIN:
			return refuse(api.CodeQuotaExceeded, "the workspace is at its limit of processes; if none ends, fork it and delete it")
		default:
			return refuse(api.CodeQuotaExceeded, "the workspace cannot start a process: %v", errno)
		}
	}
}

// Stdin blocks while nobody reads, and fails once the command has ended.
// Closing that of a terminal does nothing.
func (p *Process) Stdin() io.WriteCloser { return p.streams.stdin() }

// Signal signals the command's process group, unless its main process has ended.
func (p *Process) Signal(signal unix.Signal) error {
	return sendSignal(p.container.control, p.id, signal)
}

// Resize does nothing to a command without a terminal.
func (p *Process) Resize(size api.TerminalSize) error { return p.streams.resize(size) }

// Wait returns once the main process has ended and its output has been written.
// What its children write afterwards is dropped.
func (p *Process) Wait() api.CommandResult { return p.wait() }

func (p *Process) finish() api.CommandResult {
	defer p.events.Close()
	defer p.streams.finish()
	for {
		e, err := receiveEvent(p.events)
		if err == nil && e.Kind != eventEnded {
			p.failure = e
			continue
		}
		result := api.CommandResult{Status: api.StatusCancelled, ExitCode: -1, Message: "the workspace ended first"}
		if err == nil {
			result = p.describe(unix.WaitStatus(e.Value))
		}
		result.Wall = api.Duration(time.Since(p.started))
		return result
	}
}

func (p *Process) describe(status unix.WaitStatus) api.CommandResult {
	r := api.CommandResult{Status: api.StatusRuntimeError, ExitCode: status.ExitStatus(), ExecFailed: p.failure.Kind != 0}
	switch errno := unix.Errno(p.failure.Value); {
	case p.failure.Kind == eventNoExec:
		r.Message = fmt.Sprintf("cannot execute %.200q: %v", p.program, errno)
	case p.failure.Kind == eventNoDirectory:
		r.Message = fmt.Sprintf("cannot enter the directory %.200q: %v", p.dir, errno)
	case r.ExecFailed:
		r.Message = fmt.Sprintf("cannot set up the process: %v", errno)
	case status.Signaled():
		r.Signal = int(status.Signal())
		r.Message = fmt.Sprintf("killed by signal %d (%v)", r.Signal, status.Signal())
	default:
		r.Message = fmt.Sprintf("exited with code %d", r.ExitCode)
	}
	// A shell passes on the killing of its child as this exit code.
	killed := r.Signal == int(unix.SIGKILL) || r.ExitCode == 128+int(unix.SIGKILL)
	if r.ExitCode == 0 {
		r.Status = api.StatusOK
	} else if killed && p.container.oomKills() > p.oomKills {
		r.Status, r.Message = api.StatusMemoryLimit, "killed because the workspace ran out of memory, of which its files take a part"
	}
	return r
}
