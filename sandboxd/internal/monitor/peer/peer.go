// Package peer asks the kernel who is at the other end of a Unix socket.
package peer

import (
	"cmp"
	"fmt"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Peer is a process as it was when it connected.
type Peer struct {
	UID, GID uint32
	PID      int
	// Groups ends with GID.
	Groups []uint32
	// Address is the one that it connected to.
	Address string
}

// Of fails for a socket that is not connected. One that listens would show its maker.
func Of(socket syscall.Conn) (p Peer, err error) {
	raw, err := socket.SyscallConn()
	if err == nil {
		closed := raw.Control(func(fd uintptr) { p, err = ask(int(fd)) })
		err = cmp.Or(closed, err)
	}
	if err != nil {
		return Peer{}, fmt.Errorf("identify the caller: %w", err)
	}
	return p, nil
}

func ask(fd int) (Peer, error) {
	_, err := unix.Getpeername(fd)
	own, ownErr := unix.Getsockname(fd)
	cred, credErr := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err := cmp.Or(err, ownErr, credErr); err != nil {
		return Peer{}, err
	}
	address, ok := own.(*unix.SockaddrUnix)
	if !ok {
		return Peer{}, unix.EAFNOSUPPORT
	}
	groups, err := peerGroups(fd)
	return Peer{UID: cred.Uid, GID: cred.Gid, PID: int(cred.Pid), Groups: append(groups, cred.Gid), Address: address.Name}, err
}

// peerGroups reads SO_PEERGROUPS, for which x/sys has no wrapper.
func peerGroups(fd int) ([]uint32, error) {
	const gidBytes = 4
	groups := make([]uint32, 32)
	for {
		size := uint32(len(groups) * gidBytes)
		_, _, errno := unix.Syscall6(unix.SYS_GETSOCKOPT, uintptr(fd), unix.SOL_SOCKET, unix.SO_PEERGROUPS,
			uintptr(unsafe.Pointer(&groups[0])), uintptr(unsafe.Pointer(&size)), 0)
		count := int(size / gidBytes)
		switch {
		case errno == 0:
			return groups[:count], nil
		case errno == unix.ERANGE && count > len(groups): // size now says what is needed.
			groups = make([]uint32, count)
		default:
			return nil, fmt.Errorf("SO_PEERGROUPS: %w", errno)
		}
	}
}
