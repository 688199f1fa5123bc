package pipeline

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// maxWatched bounds the descriptors of one poll or epoll, and maxSelected the
	// first argument of select.
	maxWatched  = 64
	maxSelected = 1024
	// writable has the events that wait for room. They are the same for poll and epoll.
	writable = unix.EPOLLOUT | unix.EPOLLWRNORM | unix.EPOLLWRBAND

	// From linux/futex.h.
	futexWait       = 0
	futexWaitBitset = 9
	futexFlags      = 128 | 256
)

// call is the system call that a thread sleeps in.
type call struct {
	number int
	args   [6]uint64
}

func (t thread) call() (c call, ok bool) {
	raw, err := os.ReadFile(t.path("syscall"))
	words := strings.Fields(string(raw))
	if err != nil || len(words) <= len(c.args) {
		return c, false
	}
	if c.number, err = strconv.Atoi(words[0]); err != nil {
		return c, false
	}
	for i := range c.args {
		if c.args[i], err = strconv.ParseUint(words[i+1], 0, 64); err != nil {
			return c, false
		}
	}
	return c, true
}

// blocked reports whether the thread waits, with no time-out, for nothing but
// another thread or process of its box, or for input on the returned descriptors.
func (t thread) blocked() (fds []int, ok bool) {
	c, ok := t.call()
	if !ok {
		return nil, false
	}
	a := c.args
	switch c.number {
	case unix.SYS_READ, unix.SYS_READV:
		return []int{int(int32(a[0]))}, true
	case unix.SYS_WAIT4, unix.SYS_WAITID, unix.SYS_RT_SIGSUSPEND: // The last is how dash waits.
		return nil, true
	case unix.SYS_FUTEX:
		operation := uint32(a[1]) &^ futexFlags
		return nil, (operation == futexWait || operation == futexWaitBitset) && a[3] == 0
	case sysPoll, unix.SYS_PPOLL:
		if c.number == sysPoll && int32(a[2]) < 0 || c.number == unix.SYS_PPOLL && a[2] == 0 {
			fds, ok = t.polled(a[0], uint32(a[1]))
		}
	case sysSelect, unix.SYS_PSELECT6:
		if a[4] == 0 {
			fds, ok = t.selected(uint32(a[0]), a[1], a[2], a[3])
		}
	case sysEpollWait, unix.SYS_EPOLL_PWAIT:
		if int32(a[3]) < 0 {
			fds, ok = t.epolled(int32(a[0]))
		}
	case unix.SYS_EPOLL_PWAIT2:
		if a[3] == 0 {
			fds, ok = t.epolled(int32(a[0]))
		}
	}
	return fds, ok && len(fds) > 0
}

func (t thread) memory(address uint64, size uint32) ([]byte, bool) {
	file, err := os.Open(t.path("mem"))
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	content := make([]byte, size)
	_, err = file.ReadAt(content, int64(address))
	return content, err == nil
}

func (t thread) polled(address uint64, count uint32) (fds []int, ok bool) {
	const entryBytes = 8 // struct pollfd
	if count > maxWatched {
		return nil, false
	}
	entries, ok := t.memory(address, count*entryBytes)
	for ; ok && len(entries) > 0; entries = entries[entryBytes:] {
		if fd := int32(binary.NativeEndian.Uint32(entries)); fd >= 0 {
			fds = append(fds, int(fd))
			ok = binary.NativeEndian.Uint16(entries[4:])&writable == 0
		}
	}
	return fds, ok
}

func (t thread) selected(count uint32, read, write, except uint64) (fds []int, ok bool) {
	if count > maxSelected {
		return nil, false
	}
	for _, address := range [...]uint64{read, write, except} {
		if address == 0 {
			continue
		}
		set, ok := t.memory(address, (count+7)/8)
		if !ok {
			return nil, false
		}
		for fd := range int(count) {
			if set[fd/8]>>(fd%8)&1 == 0 { // Both architectures are little-endian.
				continue
			} else if address == write {
				return nil, false
			}
			fds = append(fds, fd)
		}
	}
	return fds, len(fds) <= maxWatched
}

func (t thread) epolled(epoll int32) (fds []int, ok bool) {
	info, err := os.ReadFile(t.path("fdinfo/" + strconv.Itoa(int(epoll))))
	if err != nil {
		return nil, false
	}
	for line := range strings.Lines(string(info)) {
		// tfd: 0 events: 19 data: ...
		words := strings.Fields(line)
		if len(words) < 4 || words[0] != "tfd:" {
			continue
		}
		fd, fdErr := strconv.Atoi(words[1])
		events, eventsErr := strconv.ParseUint(words[3], 16, 32)
		if fdErr != nil || eventsErr != nil || events&writable != 0 || len(fds) == maxWatched {
			return nil, false
		}
		fds = append(fds, fd)
	}
	return fds, true
}

// mayBeSignalled reports whether a timer could make the thread's process go on.
// Nothing in /proc shows an alarm or says whether a POSIX timer is armed, so a
// handler for the one, or the existence of the other, has to count. The timers
// that measure CPU time stand still while the process does.
func (t thread) mayBeSignalled() bool {
	if t.caught&(1<<(unix.SIGALRM-1)) != 0 {
		return true
	}
	timers, err := os.ReadFile(t.path("timers"))
	if errors.Is(err, fs.ErrNotExist) { // a kernel without CONFIG_CHECKPOINT_RESTORE
		return t.caught != 0
	}
	return err != nil || len(timers) > 0
}
