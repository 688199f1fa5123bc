package helper

import (
	"os"

	"golang.org/x/sys/unix"
)

// MaxDescriptors is the most that the kernel passes with one message.
const MaxDescriptors = 253

// Pair returns two connected Unix sockets of a type such as unix.SOCK_STREAM.
func Pair(socketType int) (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, socketType|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), nil
}

// Send sends data, which is not empty, with descriptors that the caller keeps.
func Send(socket int, data []byte, fds []int) (sent int, err error) {
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	for err = unix.EINTR; err == unix.EINTR; {
		sent, err = unix.SendmsgN(socket, data, rights, nil, unix.MSG_NOSIGNAL)
	}
	return sent, os.NewSyscallError("sendmsg", err)
}

// Receive fills the start of buffer, and returns no bytes once the other end is closed.
// It has room for about most descriptors; lost says that the kernel dropped some.
func Receive(socket int, buffer []byte, most int) (n int, fds []int, lost bool, err error) {
	rights := make([]byte, unix.CmsgSpace(4*most))
	var rightsLen, flags int
	// ECONNRESET, from a peer that left messages unread, comes ahead of its last words.
	for err = unix.EINTR; err == unix.EINTR || err == unix.ECONNRESET; {
		n, rightsLen, flags, _, err = unix.Recvmsg(socket, buffer, rights, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return 0, nil, false, os.NewSyscallError("recvmsg", err)
	}
	parts, _ := unix.ParseSocketControlMessage(rights[:rightsLen]) // The kernel wrote them.
	for _, part := range parts {
		more, _ := unix.ParseUnixRights(&part) // Other kinds carry no descriptor.
		fds = append(fds, more...)
	}
	return n, fds, flags&unix.MSG_CTRUNC != 0, nil
}

// CloseAll closes files to which nothing was written that could be lost. Nil ones are skipped.
func CloseAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
