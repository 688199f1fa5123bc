package isolate

import (
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Network returns the network namespace of a box whose Kind has Loopback, for the
// caller to listen in; see SocketIn. The caller closes the file.
func (b *Box) Network() (*os.File, error) {
	if !b.kind.Loopback {
		return nil, errors.New("the box has no network namespace of its own")
	}
	fd, err := unix.FcntlInt(uintptr(b.network), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("fcntl", err)
	}
	return os.NewFile(uintptr(fd), "network namespace"), nil
}

// raiseLoopback brings lo up in the box's namespace.
func (b *Box) raiseLoopback() error {
	fd, err := socketIn(b.network)
	if err != nil {
		return err
	}
	defer closeAll(fd)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("bring loopback up", unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo))
}

// SocketIn makes an IPv4 TCP socket that belongs to a network namespace other
// than the caller's, and can be used from any thread.
func SocketIn(namespace *os.File) (fd int, err error) {
	defer runtime.KeepAlive(namespace)
	return socketIn(int(namespace.Fd()))
}

// socketIn uses a thread that runs nothing else while it is in the namespace.
func socketIn(namespace int) (fd int, err error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread()
		home := true
		if unix.Gettid() == unix.Getpid() {
			// The main thread stands for the process in /proc/self, and cannot be
			// discarded. While it is held here, the next try gets another.
			fd, err = socketIn(namespace)
		} else {
			fd, home, err = visit(namespace)
		}
		if home { // Otherwise the thread ends with this goroutine.
			runtime.UnlockOSThread()
		}
	}()
	<-done
	return fd, err
}

// visit takes its thread into the namespace for a socket, and says whether it is back.
func visit(namespace int) (fd int, home bool, err error) {
	origin, err := unix.Open("/proc/thread-self/ns/net", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, true, fmt.Errorf("open the host's network namespace: %w", err)
	}
	defer closeAll(origin)
	var ours, theirs unix.Stat_t
	if err := errors.Join(unix.Fstat(origin, &ours), unix.Fstat(namespace, &theirs)); err != nil {
		return -1, true, os.NewSyscallError("fstat", err)
	}
	if ours.Dev == theirs.Dev && ours.Ino == theirs.Ino {
		return -1, true, errors.New("the network namespace is the host's")
	}
	if err := unix.Setns(namespace, unix.CLONE_NEWNET); err != nil {
		return -1, true, fmt.Errorf("enter the network namespace: %w", err)
	}
	fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if stuck := unix.Setns(origin, unix.CLONE_NEWNET); stuck != nil {
		closeAll(fd)
		return -1, false, fmt.Errorf("leave the network namespace: %w", stuck)
	}
	return fd, true, os.NewSyscallError("socket", err)
}
