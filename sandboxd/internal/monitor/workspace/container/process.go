package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// rootCapabilities let root manage the files and processes of its user namespace, as a
// package manager does. None opens up mounts, networking, tracing or devices.
const rootCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// process is a command that has started.
type process struct {
	container *Container
	id        uint64
	program   string
	dir       string
	events    *net.UnixConn
	started   time.Time
	// oomKills is the container's count at the start.
	oomKills int64
	// failure is the child's report of what kept it from running.
	failure event
	wait    func() protocol.CommandResult
}

// Start returns once the command's process exists.
func (h *Host) Start(ctx context.Context, q protocol.StartCommand) (started protocol.Command, err error) {
	c, err := monitor.Find[*Container](&h.Handles, q.Workspace)
	if err != nil {
		return started, stopped()
	}
	p := &process{container: c, id: c.commands.Add(1), dir: q.Dir, started: time.Now()}
	p.wait = sync.OnceValue(p.finish)
	var events *os.File
	if p.events, events, err = wire.Pair(unix.SOCK_SEQPACKET); err != nil {
		return started, err
	}
	defer context.AfterFunc(ctx, func() { _ = p.Release() })()
	started.Streams, err = p.order(q, events)
	if helper.CloseAll(events); err == nil {
		err = p.awaitStart()
	}
	if err == nil {
		started.Handle, err = h.Handles.Add(p)
	}
	if err != nil {
		_ = p.Release()
		helper.CloseAll(started.Streams...)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) || errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		err = stopped()
	}
	return started, err
}

func stopped() error {
	return refuse(api.CodeInUse, "the workspace has stopped; fork it to get at its files")
}

// order returns the server's ends of the streams, even with an error.
func (p *process) order(q protocol.StartCommand, events *os.File) (streams []*os.File, err error) {
	c := p.container
	o := order{id: p.id, uid: c.userID(), terminal: q.Terminal != nil, filter: c.copyFilter.BPF(), dir: p.dir, argv: q.Argv, env: q.Env, events: events}
	if len(q.Argv) > 0 {
		p.program, o.filter = q.Argv[0], c.filter.BPF()
	}
	if c.superuser {
		o.capabilities = rootCapabilities
	}
	defer func() { helper.CloseAll(o.stdio[:]...) }()
	if err := c.use(func() error {
		streams, o.stdio, err = c.openStreams(q.Terminal)
		return err
	}); err != nil {
		return streams, err
	}
	p.oomKills = c.oomKills()
	return streams, o.send(c.control)
}

func (c *Container) oomKills() int64 {
	now, _ := c.group.Current() // fails once the container is destroyed, when it no longer matters
	return now.OOMKills
}

func (p *process) awaitStart() error {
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

// Signal signals a command's process group.
func (h *Host) Signal(_ context.Context, q protocol.SignalCommand) (none wire.None, err error) {
	p, err := monitor.Find[*process](&h.Handles, q.Command)
	if err != nil || q.Signal == 0 { // To init, that would be an order to start.
		return none, err
	}
	return none, sendSignal(p.container.control, p.id, unix.Signal(q.Signal))
}

// AwaitCommand returns once a command's main process has ended.
func (h *Host) AwaitCommand(ctx context.Context, q protocol.AwaitCommand) (protocol.CommandResult, error) {
	p, err := monitor.Find[*process](&h.Handles, q.Command)
	if err != nil {
		return protocol.CommandResult{}, err
	}
	defer context.AfterFunc(ctx, func() { _ = p.Release() })()
	return p.wait(), nil
}

// Release stops listening for the process's end.
func (p *process) Release() error {
	_ = p.events.Close() // It fails only the second time.
	return nil
}

func (p *process) finish() protocol.CommandResult {
	for {
		e, err := receiveEvent(p.events)
		if err == nil && e.Kind != eventEnded {
			p.failure = e
			continue
		}
		result := protocol.CommandResult{Status: string(api.StatusCancelled), ExitCode: -1, Message: "the workspace ended first"}
		if err == nil {
			result = p.describe(unix.WaitStatus(e.Value))
		}
		result.Wall = time.Since(p.started)
		return result
	}
}

func (p *process) describe(status unix.WaitStatus) protocol.CommandResult {
	r := protocol.CommandResult{Status: string(api.StatusRuntimeError), ExitCode: status.ExitStatus(), ExecFailed: p.failure.Kind != 0}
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
		r.Status = string(api.StatusOK)
	} else if killed && p.container.oomKills() > p.oomKills {
		r.Status, r.Message = string(api.StatusMemoryLimit), "killed because the workspace ran out of memory, of which its files take a part"
	}
	return r
}
