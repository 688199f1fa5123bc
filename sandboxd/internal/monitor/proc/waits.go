package proc

import (
	"encoding/binary"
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

// WaitKind is what a thread waits for.
type WaitKind int

// The kinds of wait.
const (
	// Running is no wait at all, or a thread that is gone.
	Running WaitKind = iota
	// Other is a system call that is not decoded here.
	Other
	// Sibling waits for another thread or process of its box.
	Sibling
	// Descriptors waits for those that Wait lists. With none listed, it is a plain sleep.
	Descriptors
	// Unlisted waits for descriptors that are too many, or could not be read.
	Unlisted
)

// Wait describes the system call that a thread is blocked in.
type Wait struct {
	Kind WaitKind
	// Read and Write are the descriptors that it waits to read and to write.
	Read, Write []int
	// Timed says that the call has a time-out.
	Timed bool
}

func (w *Wait) watch(fd int, events uint32) {
	if events&writable != 0 {
		w.Write = append(w.Write, fd)
	}
	if events&writable == 0 || events&unix.EPOLLIN != 0 {
		w.Read = append(w.Read, fd)
	}
}

// Wait decodes the call that the thread is in.
func (t Thread) Wait() Wait {
	// The file says "running", or gives the call's number and arguments.
	raw, err := os.ReadFile(t.Path("syscall"))
	words := strings.Fields(string(raw))
	var a [6]uint64
	if err != nil || len(words) <= len(a) {
		return Wait{}
	}
	number, err := strconv.Atoi(words[0])
	for i := 0; i < len(a) && err == nil; i++ {
		a[i], err = strconv.ParseUint(words[i+1], 0, 64)
	}
	if err != nil {
		return Wait{}
	}
	w, listed := Wait{Kind: Descriptors}, true
	switch number {
	case unix.SYS_READ, unix.SYS_READV:
		w.Read = []int{int(int32(a[0]))}
	case unix.SYS_WRITE, unix.SYS_WRITEV:
		w.Write = []int{int(int32(a[0]))}
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
		w.Timed = true
	case unix.SYS_WAIT4, unix.SYS_WAITID, unix.SYS_RT_SIGSUSPEND: // The last is how dash waits.
		w.Kind = Sibling
	case unix.SYS_FUTEX:
		w.Kind, w.Timed = Sibling, a[3] != 0
		if operation := uint32(a[1]) &^ futexFlags; operation != futexWait && operation != futexWaitBitset {
			w.Kind = Other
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
		w.Kind = Other
	}
	if !listed {
		return Wait{Kind: Unlisted, Timed: w.Timed}
	}
	return w
}

func (t Thread) memory(address uint64, size uint32) ([]byte, bool) {
	file, err := os.Open(t.Path("mem"))
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	content := make([]byte, size)
	_, err = file.ReadAt(content, int64(address))
	return content, err == nil
}

func (t Thread) polled(w *Wait, address uint64, count uint32) bool {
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

func (t Thread) selected(w *Wait, count uint32, read, write, except uint64) bool {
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

func (t Thread) epolled(w *Wait, epoll int32) bool {
	info, err := os.ReadFile(t.Path("fdinfo/" + strconv.Itoa(int(epoll))))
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
