package isolate

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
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

func socketIn(namespace int) (fd int, err error) {
	var ours, theirs unix.Stat_t
	if err := errors.Join(unix.Stat("/proc/self/ns/net", &ours), unix.Fstat(namespace, &theirs)); err != nil {
		return -1, os.NewSyscallError("stat", err)
	} else if ours.Dev == theirs.Dev && ours.Ino == theirs.Ino {
		return -1, errors.New("the network namespace is the host's")
	}
	helper.OnDisposableThread(func() {
		if fd, err = -1, os.NewSyscallError("enter the network namespace", unix.Setns(namespace, unix.CLONE_NEWNET)); err == nil {
			fd, err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			err = os.NewSyscallError("socket", err)
		}
	})
	return fd, err
}
