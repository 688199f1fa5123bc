package container

import (
	"cmp"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// endpoint reads or writes the daemon's end of a pipe or terminal. Go's poller would wake
// the daemon for each write of a command, whether or not anyone waits, and so defeat the
// pace. So the poller is given only an epoll instance, which holds the file only during a wait.
type endpoint struct{ file, epoll *os.File }

// newEndpoint takes over a file that is in blocking mode, which has kept it from Go's poller.
// The result must be closed even after an error.
func newEndpoint(file *os.File) (*endpoint, error) {
	e := &endpoint{file: file}
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return e, os.NewSyscallError("epoll_create1", err)
	}
	err = errors.Join(unix.SetNonblock(epoll, true), withDescriptor(file, func(fd int) error { return unix.SetNonblock(fd, true) }))
	e.epoll = os.NewFile(uintptr(epoll), "epoll")
	return e, err
}

// retry calls try until that no longer fails with EAGAIN, and waits for events in between.
func (e *endpoint) retry(events uint32, try func() error) error {
	raw, err := e.epoll.SyscallConn()
	if err != nil {
		return err
	}
	watched := false
	watch := func(epoll uintptr, operation int) error {
		return withDescriptor(e.file, func(fd int) error {
			return unix.EpollCtl(int(epoll), operation, fd, &unix.EpollEvent{Events: events})
		})
	}
	interrupted := raw.Read(func(epoll uintptr) (done bool) {
		if err = try(); err != unix.EAGAIN {
			return true
		}
		if err = nil; !watched {
			err, watched = watch(epoll, unix.EPOLL_CTL_ADD), true
		}
		return err != nil
	})
	if watched {
		_ = raw.Control(func(epoll uintptr) { _ = watch(epoll, unix.EPOLL_CTL_DEL) }) // or it has been closed
	}
	return cmp.Or(interrupted, err)
}

func (e *endpoint) Read(buf []byte) (n int, err error) {
	err = e.retry(unix.EPOLLIN, func() (err error) {
		n, err = e.readNow(buf)
		return err
	})
	return n, err
}

// readNow does not wait for data.
func (e *endpoint) readNow(buf []byte) (int, error) {
	n, err := e.transfer(unix.Read, buf)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return n, err
}

func (e *endpoint) Write(data []byte) (total int, err error) {
	for total < len(data) && err == nil {
		err = e.retry(unix.EPOLLOUT, func() error {
			n, err := e.transfer(unix.Write, data[total:])
			total += n
			return err
		})
	}
	return total, err
}

func (e *endpoint) transfer(call func(int, []byte) (int, error), buf []byte) (n int, err error) {
	err = withDescriptor(e.file, func(fd int) (err error) {
		// A terminal gives up when a signal is pending, even if it would not have to wait.
		for err = unix.EINTR; err == unix.EINTR; {
			n, err = call(fd, buf)
		}
		return err
	})
	return max(n, 0), err
}

// interrupt makes Read fail from now on, but not readNow, until resume.
func (e *endpoint) interrupt() { _ = e.epoll.SetReadDeadline(time.Now()) } // fails once it is closed

func (e *endpoint) resume() { _ = e.epoll.SetReadDeadline(time.Time{}) }

// Close interrupts a Read or Write, and may be called again.
func (e *endpoint) Close() error {
	helper.CloseAll(e.epoll, e.file)
	return nil
}
