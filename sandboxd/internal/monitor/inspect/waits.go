package inspect

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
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

// wait is a protocol.wait with the descriptors still as numbers.
type wait struct {
	Kind        protocol.WaitKind
	Read, Write []int
	Timed       bool
}

func (w *wait) watch(fd int, events uint32) {
	if events&writable != 0 {
		w.Write = append(w.Write, fd)
	}
	if events&writable == 0 || events&unix.EPOLLIN != 0 {
		w.Read = append(w.Read, fd)
	}
}

// wait decodes the call that the thread is in.
func (t thread) wait() wait {
	// The file says "running", or gives the call's number and arguments.
	raw, err := os.ReadFile(t.path("syscall"))
	words := strings.Fields(string(raw))
	var a [6]uint64
	if err != nil || len(words) <= len(a) {
		return wait{}
	}
	number, err := strconv.Atoi(words[0])
	for i := 0; i < len(a) && err == nil; i++ {
		a[i], err = strconv.ParseUint(words[i+1], 0, 64)
	}
	if err != nil {
		return wait{}
	}
	w, listed := wait{Kind: protocol.Descriptors}, true
	switch number {
	case unix.SYS_READ, unix.SYS_READV:
		w.Read = []int{int(int32(a[0]))}
	case unix.SYS_WRITE, unix.SYS_WRITEV:
		w.Write = []int{int(int32(a[0]))}
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
		w.Timed = true
	case unix.SYS_WAIT4, unix.SYS_WAITID, unix.SYS_RT_SIGSUSPEND: // The last is how dash waits.
		w.Kind = protocol.Sibling
	case unix.SYS_FUTEX:
		w.Kind, w.Timed = protocol.Sibling, a[3] != 0
		if operation := uint32(a[1]) &^ futexFlags; operation != futexWait && operation != futexWaitBitset {
			w.Kind = protocol.Other
		}
	case sysPoll:
		w.Timed, listed = int32(a[2]) >= 0, t.polled(&w, a[0], uint32(a[1]))
	case unix.SYS_PPOLL:
		w.Timed, listed = a[2] != 0, t.polled(&w, a[0], uint32(a[1]))
	case sysSelect, unix.SYS_PSELECT6:
		w.Timed, listed = a[4] != 0, t.selected(&w, uint32(a[0]), a[1], a[2], a[3])
	case sysEpollWait, unix.SYS_EPOLL_PWAIT:
		w.Timed, listed = int32(a[3]) >= 0, t.epolled(&w, int32(a[0]))
	case unix.SYS_EPOLL_PWAIT2:
		w.Timed, listed = a[3] != 0, t.epolled(&w, int32(a[0]))
	default:
		w.Kind = protocol.Other
	}
	if !listed {
		return wait{Kind: protocol.Unlisted, Timed: w.Timed}
	}
	return w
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

func (t thread) polled(w *wait, address uint64, count uint32) bool {
	const entryBytes = 8 // struct pollfd
	if count > maxWatched {
		return false
	}
	entries, ok := t.memory(address, count*entryBytes)
	for ; ok && len(entries) > 0; entries = entries[entryBytes:] {
		if fd := int32(binary.NativeEndian.Uint32(entries)); fd >= 0 {
			w.watch(int(fd), uint32(binary.NativeEndian.Uint16(entries[4:])))
		}
	}
	return ok
}

func (t thread) selected(w *wait, count uint32, read, write, except uint64) bool {
	if count > maxSelected {
		return false
	}
	for _, watched := range [...]struct {
		address uint64
		events  uint32
	}{{read, unix.EPOLLIN}, {write, unix.EPOLLOUT}, {except, unix.EPOLLPRI}} {
		if watched.address == 0 {
			continue
		}
		set, ok := t.memory(watched.address, (count+7)/8)
		if !ok {
			return false
		}
		for fd := range int(count) {
			if set[fd/8]>>(fd%8)&1 != 0 { // Both architectures are little-endian.
				w.watch(fd, watched.events)
			}
		}
	}
	return len(w.Read)+len(w.Write) <= maxWatched
}

func (t thread) epolled(w *wait, epoll int32) bool {
	info, err := os.ReadFile(t.path("fdinfo/" + strconv.Itoa(int(epoll))))
	if err != nil {
		return false
	}
	for line := range strings.Lines(string(info)) {
		// tfd: 0 events: 19 data: ...
		words := strings.Fields(line)
		if len(words) < 4 || words[0] != "tfd:" {
			continue
		}
		fd, fdErr := strconv.Atoi(words[1])
		events, eventsErr := strconv.ParseUint(words[3], 16, 32)
		if fdErr != nil || eventsErr != nil || len(w.Read)+len(w.Write) >= maxWatched {
			return false
		}
		w.watch(fd, uint32(events))
	}
	return true
}
