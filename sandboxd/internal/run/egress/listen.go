package egress

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// The kernel charges the daemon for what waits in its sockets, accepted or not.
const (
	backlog      = 64
	socketBuffer = 128 << 10
)

func listen(bind Binder, port uint16) (*net.TCPListener, error) {
	file, err := bind(port)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	fd := int(file.Fd())
	if err := errors.Join(
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, socketBuffer),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, socketBuffer)); err != nil {
		return nil, err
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
