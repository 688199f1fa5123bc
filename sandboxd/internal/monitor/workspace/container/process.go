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

const (
	// rootCapabilities let root manage the files and processes of its user namespace, as a
	// package manager does. None opens up mounts, networking, tracing or devices.
	rootCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
		1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETPCAP | 1<<unix.CAP_NET_BIND_SERVICE | 1<<unix.CAP_SYS_CHROOT
	// bootCapabilities add mounts and namespaces. CAP_SYS_PTRACE must stay out: with it, root could
	// take over a child of init before that has a filter.
	bootCapabilities = rootCapabilities | 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_SYS_BOOT | 1<<unix.CAP_SYS_RESOURCE |
		1<<unix.CAP_DAC_READ_SEARCH | 1<<unix.CAP_IPC_OWNER
)

// process is a command that has started.
type process struct {
	container *Container
	id        uint64
	program   string
	dir       string
	events    *net.UnixConn
	started   time.Time
	// oomKills is the container's count at the start.
	oomKills uint64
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
	o := c.orderFor(q)
	err = c.use(func() (err error) {
		started.Streams, o.stdio, err = c.openStreams(q.Terminal)
		return err
	})
	var p *process
	if err == nil {
		p, err = c.spawn(ctx, o, eventStarted)
	}
	if helper.CloseAll(o.stdio[:]...); err == nil {
		started.Handle, err = h.Handles.Add(p)
	}
	if err != nil {
		helper.CloseAll(started.Streams...)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) || errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		err = stopped()
	}
	return started, err
}

func stopped() error { return refuse(api.CodeInUse, "the workspace has just stopped; try again") }

func (c *Container) orderFor(q protocol.StartCommand) order {
	o := order{
		kind: kindCommand, uid: c.userID(), setID: c.setID, terminal: q.Terminal != nil,
		filter: c.filter.BPF(), dir: q.Dir, argv: q.Argv, env: q.Env,
	}
	switch {
	case len(q.Argv) == 0:
		o.kind, o.setID, o.filter = kindCopy, false, c.ownFilter.BPF()
		if c.superuser || q.ReadAll && c.disk.OnImage {
			o.uid, o.capabilities = 0, rootCapabilities
		}
	case c.boots:
		o.capabilities = bootCapabilities
	case c.superuser:
		o.capabilities = rootCapabilities
	}
	return o
}

// spawn has init start a process, and waits for an event or for the end of the process.
func (c *Container) spawn(ctx context.Context, o order, until int32) (_ *process, err error) {
	o.id = c.commands.Add(1)
	p := &process{container: c, id: o.id, dir: o.dir, started: time.Now(), oomKills: c.group.OOMKills()}
	if p.wait = sync.OnceValue(p.finish); len(o.argv) > 0 {
		p.program = o.argv[0]
	}
	if o.cgroups, err = c.commandEntry(o); err != nil {
		return nil, err
	}
	if p.events, o.events, err = wire.Pair(unix.SOCK_SEQPACKET); err == nil {
		err = o.send(c.control)
	}
	if helper.CloseAll(append(o.cgroups, o.events)...); p.events == nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = p.Release() })()
	if err == nil {
		err = p.awaitEvent(until)
	}
	if err != nil {
		_ = p.Release()
		return nil, err
	}
	return p, nil
}

// commandEntry does not let a copy depend on a cgroup that a booted workspace can remove.
func (c *Container) commandEntry(o order) (files []*os.File, err error) {
	if len(o.argv) == 0 {
		files, err = c.group.KeeperEntry()
	} else {
		files, err = c.group.CommandEntry()
	}
	if errors.Is(err, os.ErrNotExist) {
		err = stopped()
	}
	return files, err
}

func (p *process) awaitEvent(kind int32) error {
	for {
		e, err := receiveEvent(p.events)
		switch errno := unix.Errno(e.Value); {
		case err != nil || e.Kind == kind:
			return err
		case e.Kind == eventStarted:
		case e.Kind == eventEnded:
			return fmt.Errorf("the process ended at once: %s", p.describe(unix.WaitStatus(e.Value)).Message)
		case e.Kind != eventRefused:
			p.failure = e
		case errno == unix.EBUSY:
			return refuse(api.CodeQueueFull, "the workspace already runs %d commands, which is the limit", api.MaxWorkspaceCommands)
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
	return p.await(ctx), nil
}

func (p *process) await(ctx context.Context) protocol.CommandResult {
	defer context.AfterFunc(ctx, func() { _ = p.Release() })()
	return p.wait()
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
			if e.Kind != eventStarted {
				p.failure = e
			}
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
	} else if killed && p.container.group.OOMKills() > p.oomKills {
		r.Status, r.Message = string(api.StatusMemoryLimit), "killed because the workspace ran out of memory"
	}
	return r
}
