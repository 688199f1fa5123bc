package isolate

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// errPeerGone says that the template or an init closed its end, which it does only by dying.
var errPeerGone = errors.New("the process ended unexpectedly")

// channel is our end of the socket to the template or to an init.
type channel int

// newChannel returns both ends. The caller closes the other one after passing it on.
func newChannel() (ours channel, theirs int, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, -1, os.NewSyscallError("socketpair", err)
	}
	return channel(pair[0]), pair[1], nil
}

func (c channel) send(message []byte, fds ...int) error {
	var rights []byte
	if len(fds) > 0 {
		rights = unix.UnixRights(fds...)
	}
	for {
		if err := unix.Sendmsg(int(c), message, rights, nil, unix.MSG_NOSIGNAL); err != unix.EINTR {
			return os.NewSyscallError("sendmsg", err)
		}
	}
}

// receive reads one report that comes with exactly want descriptors.
func (c channel) receive(want int) (report, []int, error) {
	var message [reportBytes + 1]byte
	rights := make([]byte, unix.CmsgSpace(4*want))
	n, rightsLen, _, _, err := unix.Recvmsg(int(c), message[:], rights, unix.MSG_CMSG_CLOEXEC)
	// ECONNRESET, from a peer that left messages unread, comes ahead of its last words.
	for err == unix.EINTR || err == unix.ECONNRESET {
		n, rightsLen, _, _, err = unix.Recvmsg(int(c), message[:], rights, unix.MSG_CMSG_CLOEXEC)
	}
	if err != nil {
		return report{}, nil, os.NewSyscallError("recvmsg", err)
	}
	if n == 0 {
		return report{}, nil, errPeerGone
	}
	var fds []int
	if parts, err := unix.ParseSocketControlMessage(rights[:rightsLen]); err == nil && len(parts) == 1 {
		fds, _ = unix.ParseUnixRights(&parts[0]) // a failure shows in the count below
	}
	r, err := decodeReport(message[:n])
	if err == nil && len(fds) != want {
		err = fmt.Errorf("received %d of %d descriptors: is the open-file limit reached?", len(fds), want)
	}
	if err != nil {
		closeAll(fds...)
		return report{}, nil, err
	}
	return r, fds, nil
}

// readable reports whether receive would return at once.
func (c channel) readable() bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(c), Events: unix.POLLIN}}, 0)
	return err == nil && n > 0
}

// closeAll skips negative descriptors. Closing can only report a failed write
// to a disk, and none of ours is on one.
func closeAll(fds ...int) {
	for _, fd := range fds {
		if fd >= 0 {
			_ = unix.Close(fd)
		}
	}
}
