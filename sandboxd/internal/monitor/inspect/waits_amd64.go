package inspect

import "golang.org/x/sys/unix"

// The older calls, which not every architecture has.
const (
	sysPoll      = unix.SYS_POLL
	sysSelect    = unix.SYS_SELECT
	sysEpollWait = unix.SYS_EPOLL_WAIT
)
