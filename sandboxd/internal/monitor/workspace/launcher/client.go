package launcher

import (
	"context"
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
)

// ErrDied says that a launcher ended without a word, as when it runs out of memory.
var ErrDied = errors.New("the workspace's launcher died")

// Spawner is the daemon's side of the spawner process. It is safe for concurrent use, and
// its Close waits for every workspace.
type Spawner struct{ helper.Process }

// NewSpawner takes the file whose locks lease the UIDs.
func NewSpawner(claims *os.File) *Spawner {
	return &Spawner{helper.Process{
		Name: spawnerName, Env: []string{oneThread}, SocketType: unix.SOCK_STREAM,
		Claims: claims, Stderr: os.Stderr, Binary: helper.SealedSelf,
	}}
}

// spawn asks for a launcher.
type spawn struct {
	Socket *os.File
	// Cgroup is a directory on cgroup v2, and otherwise the tasks files.
	Cgroup      []*os.File
	CgroupIsDir bool
	CPUs        []int
}

// order is the only message to a launcher.
type order struct {
	Plan  Plan
	Files Files
}

// reply is a launcher's only message.
type reply struct {
	Handles Handles
	Failure string
	Errno   unix.Errno
}

func (r *reply) Error() string { return r.Failure }
func (r *reply) Unwrap() error { return r.Errno }

// Launch returns once init has been executed, and nothing else is left in the cgroup.
// If it fails, the caller must kill what the cgroup holds.
func (s *Spawner) Launch(ctx context.Context, cgroup cgroups.Entry, plan Plan, files Files) (Handles, error) {
	conn, theirs, err := wire.Pair(unix.SOCK_STREAM)
	if err != nil {
		return Handles{}, err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	// It waits in the socket while the launcher starts.
	if err = wire.Write(conn, order{plan, files}); err == nil {
		err = s.spawn(theirs, cgroup, plan.CPUs)
	}
	helper.CloseAll(theirs)
	if err != nil {
		return Handles{}, errors.Join(ctx.Err(), err)
	}
	handles, err := awaitLauncher(conn)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return handles, err
}

func awaitLauncher(conn *net.UnixConn) (Handles, error) {
	r, err := wire.Read[reply](conn)
	switch {
	case err == io.EOF:
		return Handles{}, ErrDied
	case err != nil:
		return Handles{}, err
	case r.Failure != "":
		return Handles{}, &r
	}
	// The spawner holds the other end until it has reaped the launcher.
	if _, err = wire.Read[wire.None](conn); err == io.EOF {
		return r.Handles, nil
	}
	helper.CloseAll(r.Handles.Network, r.Handles.Terminals)
	return Handles{}, errors.Join(errors.New("the workspace's launcher did not end"), err)
}

func (s *Spawner) spawn(socket *os.File, cgroup cgroups.Entry, cpus []int) error {
	request, fds := spawn{Socket: socket, CgroupIsDir: cgroup.Dir >= 0, CPUs: cpus}, cgroup.Tasks
	if request.CgroupIsDir {
		fds = []int{cgroup.Dir}
	}
	defer func() { helper.CloseAll(request.Cgroup...) }()
	for _, fd := range fds {
		dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return os.NewSyscallError("dup", err)
		}
		request.Cgroup = append(request.Cgroup, os.NewFile(uintptr(dup), "cgroup"))
	}
	return s.Send(func(spawner *os.File) error { return wire.Write(spawner, request) })
}
