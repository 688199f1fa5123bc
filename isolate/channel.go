package isolate

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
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
	_, err := helper.Send(int(c), message, fds)
	return err
}

// receive reads one report that comes with exactly want descriptors.
func (c channel) receive(want int) (report, []int, error) {
	var message [reportBytes + 1]byte
	n, fds, _, err := helper.Receive(int(c), message[:], want)
	if err != nil {
		return report{}, nil, err
	} else if n == 0 {
		return report{}, nil, errPeerGone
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
