package trial

import (
	"bufio"
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// activity is what a program is doing with respect to its peer.
type activity int

const (
	// busy is computing, asleep, or anything else that the peer is not to blame for.
	busy activity = iota
	// perhapsWaiting is waiting with a timer running, which may be what it waits for.
	perhapsWaiting
	// waiting goes on only when the peer reads or writes.
	waiting
)

// observe tells from /proc what the threads of the program with this first process do.
func observe(pid int, threads []int) activity {
	var waits, polls, sleeps bool
	for _, tid := range threads {
		// The file says "running", or gives the blocked call's number and arguments.
		text, err := os.ReadFile(procPath(tid, "syscall"))
		words := strings.Fields(string(text))
		if err != nil || len(words) < 7 {
			return busy
		}
		number, _ := strconv.Atoi(words[0])
		var args [6]uint64
		for i := range args {
			args[i], _ = strconv.ParseUint(words[i+1], 0, 64)
		}
		switch number {
		case unix.SYS_READ, unix.SYS_READV, unix.SYS_WRITE, unix.SYS_WRITEV:
			waits = waits || leadsToPeer(pid, tid, args[0])
		case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
			sleeps = true
		default:
			watches, timed := pollCall(pid, tid, number, args)
			waits, polls, sleeps = waits || watches && !timed, polls || watches, sleeps || timed && !watches
		}
	}
	switch {
	case waits && !sleeps:
		return waiting
	case waits || polls:
		return perhapsWaiting
	}
	return busy
}

// The older calls that arm64 does not have, by their numbers on amd64.
const (
	amd64Poll      = 7
	amd64Select    = 23
	amd64EpollWait = 232
)

// pollCall says whether a call of the poll family may watch the peer, and whether
// it has a time-out. Any other call does neither.
func pollCall(pid, tid, number int, args [6]uint64) (watches, timed bool) {
	amd64 := runtime.GOARCH == "amd64"
	switch {
	case amd64 && number == amd64Poll:
		return args[1] != 0, int32(args[2]) >= 0
	case number == unix.SYS_PPOLL:
		return args[1] != 0, args[2] != 0
	case amd64 && number == amd64Select, number == unix.SYS_PSELECT6:
		return int32(args[0]) != 0, args[4] != 0
	case amd64 && number == amd64EpollWait, number == unix.SYS_EPOLL_PWAIT:
		return epollWatchesPeer(pid, tid, args[0]), int32(args[3]) >= 0
	case number == unix.SYS_EPOLL_PWAIT2:
		return epollWatchesPeer(pid, tid, args[0]), args[3] != 0
	}
	return false, false
}

// maxEpollLines bounds the work of one look at a program that watches thousands of descriptors.
const maxEpollLines = 64

// epollWatchesPeer tells an event loop that reads from the idle ones of a runtime's helper threads.
func epollWatchesPeer(pid, tid int, epoll uint64) bool {
	file, err := os.Open(procPath(tid, "fdinfo/"+strconv.FormatUint(epoll, 10)))
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	lines := bufio.NewScanner(file)
	for n := 0; n < maxEpollLines && lines.Scan(); n++ {
		if words := strings.Fields(lines.Text()); len(words) > 1 && words[0] == "tfd:" {
			if fd, err := strconv.ParseUint(words[1], 10, 32); err == nil && leadsToPeer(pid, tid, fd) {
				return true
			}
		}
	}
	return false
}

// leadsToPeer tells the program's standard streams from pipes between its own processes.
func leadsToPeer(pid, tid int, fd uint64) bool {
	target, err := os.Readlink(procPath(tid, "fd/"+strconv.FormatUint(fd, 10)))
	if err != nil || !strings.HasPrefix(target, "pipe:") {
		return false
	}
	for _, stream := range [...]string{"fd/0", "fd/1"} {
		if own, err := os.Readlink(procPath(pid, stream)); err == nil && own == target {
			return true
		}
	}
	return false
}

func procPath(id int, name string) string { return "/proc/" + strconv.Itoa(id) + "/" + name }
