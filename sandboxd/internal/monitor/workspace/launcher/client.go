package launcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"

	"github.com/opencontainers/runc/libcontainer/exeseal"
	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/message"
)

// ErrDied says that a launcher ended without a word, as when it runs out of memory.
var ErrDied = errors.New("the workspace's launcher died")

// Spawner is the daemon's side of the spawner process, which is started on
// first use and again if it has died. It is safe for concurrent use.
type Spawner struct {
	claims *os.File

	mu      sync.Mutex
	process *exec.Cmd
	conn    *message.Conn
}

// NewSpawner takes the file whose locks lease the UIDs. If the daemon is killed,
// the spawner keeps it open until the last workspace is gone.
func NewSpawner(claims *os.File) *Spawner { return &Spawner{claims: claims} }

// spawn asks for a launcher. With it go the launcher's socket, then the cgroup's descriptors.
type spawn struct {
	// CgroupIsDir is set on cgroup v2.
	CgroupIsDir bool
	CPUs        []int
}

// reply is a launcher's only message. Unless it is a failure, the Handles go with it.
type reply struct {
	Failure string
	Errno   unix.Errno
}

func (r *reply) Error() string { return r.Failure }

func (r *reply) Unwrap() error { return r.Errno }

// Launch returns once init has been executed, and nothing else is left in the cgroup.
// If it fails, the caller must kill what the cgroup holds.
func (s *Spawner) Launch(ctx context.Context, cgroup cgroups.Entry, plan Plan, files Files) (Handles, error) {
	conn, theirs, err := message.Pair()
	if err != nil {
		return Handles{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, conn.Close)()
	// It waits in the socket while the launcher starts.
	list := []*os.File{files.Lower, files.Store, files.Control}
	if files.From != nil {
		list = append(list, files.From)
	}
	if err = conn.SendJSON(plan, list...); err == nil {
		err = s.spawn(theirs, cgroup, plan.CPUs)
	}
	message.CloseAll(theirs)
	if err != nil {
		return Handles{}, errors.Join(ctx.Err(), err)
	}
	handles, err := awaitLauncher(conn)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	return handles, err
}

func awaitLauncher(conn *message.Conn) (Handles, error) {
	var r reply
	files, err := conn.ReceiveJSON(&r)
	switch {
	case err == io.EOF:
		err = ErrDied
	case err != nil:
	case r.Failure != "" || len(files) != 2:
		err = &r
	default:
		// The spawner holds the other end until it has reaped the launcher.
		if _, _, err = conn.Receive(make([]byte, 1)); err == io.EOF {
			return Handles{Network: files[0], Terminals: files[1]}, nil
		}
		err = errors.Join(errors.New("the workspace's launcher did not end"), err)
	}
	message.CloseAll(files...)
	return Handles{}, err
}

func (s *Spawner) spawn(socket *os.File, cgroup cgroups.Entry, cpus []int) error {
	request, fds := spawn{CgroupIsDir: cgroup.Dir >= 0, CPUs: cpus}, cgroup.Tasks
	if request.CgroupIsDir {
		fds = []int{cgroup.Dir}
	}
	files := []*os.File{socket}
	defer func() { message.CloseAll(files[1:]...) }()
	for _, fd := range fds {
		dup, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return os.NewSyscallError("dup", err)
		}
		files = append(files, os.NewFile(uintptr(dup), "cgroup"))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		err := s.conn.SendJSON(request, files...)
		if !errors.Is(err, unix.EPIPE) && !errors.Is(err, unix.ECONNRESET) {
			return err
		}
		s.stop()
	}
	if err := s.start(); err != nil {
		return fmt.Errorf("start the spawner of workspaces: %w", err)
	}
	return s.conn.SendJSON(request, files...)
}

func (s *Spawner) start() error {
	binary, err := sealedSelf()
	if err != nil {
		return fmt.Errorf("seal the executable: %w", err)
	}
	defer message.CloseAll(binary)
	conn, theirs, err := message.Pair()
	if err != nil {
		return err
	}
	defer message.CloseAll(theirs)
	files := []*os.File{theirs, s.claims, binary}
	process := &exec.Cmd{
		Path: "/proc/self/fd/" + strconv.Itoa(2+len(files)), Args: []string{spawnerName}, Env: []string{oneThread},
		Dir: "/", Stderr: os.Stderr, ExtraFiles: files,
		// Out of reach of the terminal's signals.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := process.Start(); err != nil {
		conn.Close()
		return err
	}
	s.process, s.conn = process, conn
	return nil
}

// sealedSelf copies the binary to sealed memory, the one form that libcontainer
// recognises and does not copy again for every container.
func sealedSelf() (*os.File, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer message.CloseAll(self)
	info, err := self.Stat()
	if err != nil {
		return nil, err
	}
	binary, err := exeseal.CloneBinary(self, info.Size(), "sandboxd", os.TempDir())
	if err != nil {
		return nil, err
	}
	// The kernel keeps a process that cannot read its binary from its own files in /proc.
	if err := binary.Chmod(0o555); err != nil {
		return nil, errors.Join(err, binary.Close())
	}
	return binary, nil
}

func (s *Spawner) stop() {
	s.conn.Close()
	_ = s.process.Wait() // how it ended changes nothing
	s.process = nil
}

// Close waits for the spawner, which waits for every workspace.
func (s *Spawner) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process != nil {
		s.stop()
	}
}
