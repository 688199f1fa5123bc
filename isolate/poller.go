package isolate

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// poller lets one goroutine wait for all of a box's descriptors without holding
// a thread: it is an epoll set that the Go runtime polls in turn.
type poller struct {
	fd     int
	file   *os.File
	conn   syscall.RawConn
	events [4]unix.EpollEvent
}

func newPoller() (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		closeAll(fd)
		return nil, os.NewSyscallError("fcntl", err)
	}
	p := &poller{fd: fd, file: os.NewFile(uintptr(fd), "epoll")}
	if p.conn, err = p.file.SyscallConn(); err != nil {
		return nil, errors.Join(err, p.file.Close())
	}
	return p, nil
}

// add watches fd until it is closed.
func (p *poller) add(fd int) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, fd, &event))
}

// remove is for a descriptor that another process may still have open, since
// closing it then leaves it in the set.
func (p *poller) remove(fd int) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.fd, unix.EPOLL_CTL_DEL, fd, nil))
}

// wait returns the readable descriptors, or none once the deadline has passed.
func (p *poller) wait(deadline time.Time) ([]unix.EpollEvent, error) {
	if err := p.file.SetReadDeadline(deadline); err != nil {
		return nil, err
	}
	var n int
	var waitErr error
	poll := func(fd uintptr) bool {
		for n, waitErr = unix.EpollWait(int(fd), p.events[:], 0); waitErr == unix.EINTR; {
			n, waitErr = unix.EpollWait(int(fd), p.events[:], 0)
		}
		return n != 0
	}
	if err := p.conn.Read(poll); errors.Is(err, os.ErrDeadlineExceeded) {
		// If this process was held up, what it waits for may have come long ago.
		poll(uintptr(p.fd))
	} else if err != nil {
		return nil, err
	}
	if waitErr != nil {
		return nil, os.NewSyscallError("epoll_wait", waitErr)
	}
	return p.events[:n], nil
}

func (p *poller) close() { _ = p.file.Close() }
