package egress

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// The kernel charges the daemon for what waits in its sockets, accepted or not.
const (
	backlog      = 64
	socketBuffer = 128 << 10
)

// listenIn listens on a port of 127.0.0.1 in a network namespace.
func listenIn(namespace *os.File, port uint16) (*net.TCPListener, error) {
	fd := -1
	// Package net is kept out of the namespace, because it remembers what it
	// learns about the first one that it sees.
	err := inNamespace(namespace, func() (err error) {
		fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		return os.NewSyscallError("socket", err)
	})
	if fd < 0 {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "listener")
	defer func() { _ = file.Close() }()
	if err := errors.Join(err,
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, socketBuffer),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, socketBuffer)); err != nil {
		return nil, err
	}
	if err := unix.Bind(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: int(port)}); err != nil {
		return nil, os.NewSyscallError("bind", err)
	}
	if err := unix.Listen(fd, backlog); err != nil {
		return nil, os.NewSyscallError("listen", err)
	}
	listener, err := net.FileListener(file)
	if err != nil {
		return nil, err
	}
	return listener.(*net.TCPListener), nil
}

// inNamespace calls f on a thread that nothing else uses while it is in the namespace.
func inNamespace(namespace *os.File, f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			// The main thread stands for the process in /proc/self, and cannot be
			// discarded. While it is held here, the next try gets another.
			defer runtime.UnlockOSThread()
			done <- inNamespace(namespace, f)
			return
		}
		home, err := visit(namespace, f)
		if home { // Otherwise the thread ends with this goroutine.
			runtime.UnlockOSThread()
		}
		done <- err
	}()
	return <-done
}

// visit moves its thread into the namespace for f, and says whether it is back.
func visit(namespace *os.File, f func() error) (home bool, err error) {
	origin, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return true, err
	}
	defer func() { _ = origin.Close() }()
	ours, err := origin.Stat()
	if err != nil {
		return true, err
	}
	if theirs, err := namespace.Stat(); err != nil {
		return true, err
	} else if os.SameFile(ours, theirs) {
		return true, errors.New("the network namespace is the daemon's own")
	}
	defer runtime.KeepAlive(namespace)
	if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
		return true, fmt.Errorf("enter the network namespace: %w", err)
	}
	err = f()
	if stuck := unix.Setns(int(origin.Fd()), unix.CLONE_NEWNET); stuck != nil {
		return false, fmt.Errorf("leave the network namespace: %w", stuck)
	}
	return true, err
}

// pending reports whether a connection waits to be accepted.
func pending(l *net.TCPListener) bool {
	raw, err := l.SyscallConn()
	if err != nil {
		return false
	}
	ready := 0
	err = raw.Control(func(fd uintptr) {
		for interrupted := true; interrupted; {
			n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			ready, interrupted = n, errors.Is(err, unix.EINTR)
		}
	})
	return err == nil && ready > 0
}
