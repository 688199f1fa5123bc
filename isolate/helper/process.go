// Package helper starts copies of the running program as helper processes, and passes
// descriptors to them. It serves package isolate and the daemon, and needs no cgo.
package helper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"

	"github.com/opencontainers/runc/libcontainer/exeseal"
	"golang.org/x/sys/unix"
)

// Process is a helper that is started on first use, and again if it has died. It finds
// its socket as descriptor 3, and must exit when that closes. It is safe for concurrent use.
type Process struct {
	Name       string
	Env        []string
	SocketType int
	// Claims, whose locks are the leases of UIDs, is the helper's descriptor 4. So the
	// UIDs of a caller that was killed stay taken until its last box is gone.
	Claims *os.File
	Stderr io.Writer
	// Binary returns a sealed copy of the running program. Every init maps it, and it
	// cannot be written to even by a program that somehow reaches /proc/1/exe.
	Binary func() (*os.File, error)
	// Ready, if set, waits for a helper that has just been started.
	Ready func(socket *os.File) error

	mu      sync.Mutex
	process *exec.Cmd
	socket  *os.File
}

// Send calls send with the socket of a helper that runs.
func (p *Process) Send(send func(socket *os.File) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.process != nil {
		if err := send(p.socket); !errors.Is(err, unix.EPIPE) && !errors.Is(err, unix.ECONNRESET) {
			return err
		}
		p.stop()
	}
	if err := p.start(); err != nil {
		p.stop()
		return fmt.Errorf("start %s: %w", p.Name, err)
	}
	return send(p.socket)
}

func (p *Process) start() error {
	binary, err := p.Binary()
	if err != nil {
		return fmt.Errorf("seal the executable: %w", err)
	}
	ours, theirs, err := Pair(p.SocketType)
	if err == nil {
		p.socket, p.process = ours, &exec.Cmd{
			Path: "/proc/self/fd/5", ExtraFiles: []*os.File{theirs, p.Claims, binary},
			Args: []string{p.Name}, Env: p.Env, Dir: "/", Stderr: p.Stderr,
			// Out of reach of the terminal's signals.
			SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		}
		err = startWithUsualTimers(p.process)
	}
	CloseAll(binary, theirs)
	if err == nil && p.Ready != nil {
		err = p.Ready(ours)
	}
	return err
}

// startWithUsualTimers gives programs the kernel's default timer slack, whatever the caller's is.
func startWithUsualTimers(cmd *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	own, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
	if err = errors.Join(err, unix.Prctl(unix.PR_SET_TIMERSLACK, 50_000, 0, 0, 0)); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	defer func() { _ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(own), 0, 0, 0) }()
	return cmd.Start()
}

func (p *Process) stop() {
	if p.process != nil {
		CloseAll(p.socket)
		_ = p.process.Wait() // How it ended changes nothing.
		p.process = nil
	}
}

// Close waits for the helper to exit.
func (p *Process) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stop()
}

// SealedSelf copies the binary to sealed memory, the one form that libcontainer
// recognises and does not copy again for every container.
func SealedSelf() (*os.File, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer CloseAll(self)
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

// OnDisposableThread runs f on a thread that ends with it, so that f may change
// the thread's namespaces.
func OnDisposableThread(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			f()
			return
		}
		// The main thread never ends, and /proc/self shows its namespaces. While
		// it is locked here, the second attempt cannot land on it.
		defer runtime.UnlockOSThread()
		OnDisposableThread(f)
	}()
	<-done
}
