// Package proc reads from /proc what the threads of a box are doing.
//
//	ids, err := box.Threads()
//	for _, t := range proc.Sleepers(ids) { // none unless all are asleep
//		wait := t.Wait()
//	}
package proc

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxThreads bounds what one look reads.
const maxThreads = 512

// Thread is a thread of the host. Two equal values from Sleepers show that it did
// not run between them.
type Thread struct {
	ID int
	// switches counts the times that it left a CPU.
	switches uint64
	// caught has bit n-1 set if the process has a handler for signal n.
	caught uint64
}

// Path returns the path of an entry in the thread's directory.
func (t Thread) Path(name string) string { return "/proc/" + strconv.Itoa(t.ID) + "/" + name }

// Target says what a descriptor is, as in "pipe:[1234]", or nothing if it is closed.
func (t Thread) Target(fd int) string {
	name, _ := os.Readlink(t.Path("fd/" + strconv.Itoa(fd)))
	return name
}

// Sleepers returns a box's threads if its program has started, has not ended, and
// all of them are asleep. Otherwise it returns nil.
func Sleepers(ids []int) []Thread {
	if len(ids) > maxThreads {
		return nil
	}
	var threads []Thread
	for _, id := range ids {
		t := Thread{ID: id}
		raw, err := os.ReadFile(t.Path("status"))
		if err != nil {
			return nil
		}
		status := string(raw)
		state := field(status, "State")
		if strings.HasPrefix(state, "Z") {
			continue
		}
		// A box's process is root until it is told to start.
		if !strings.HasPrefix(state, "S") || strings.HasPrefix(field(status, "Uid"), "0\t") {
			return nil
		}
		if t.caught, err = strconv.ParseUint(field(status, "SigCgt"), 16, 64); err != nil {
			return nil
		}
		for _, name := range [...]string{"voluntary_ctxt_switches", "nonvoluntary_ctxt_switches"} {
			n, err := strconv.ParseUint(field(status, name), 10, 64)
			if err != nil {
				return nil
			}
			t.switches += n
		}
		threads = append(threads, t)
	}
	return threads
}

// field returns a value of a status file. The program chooses the name on the
// first line, but the kernel escapes a newline in it.
func field(status, name string) string {
	_, rest, _ := strings.Cut(status, "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// MayBeSignalled reports whether a timer could wake the process of a thread from Sleepers.
// Nothing in /proc shows an alarm or says whether a POSIX timer is armed, so a
// handler for the one, or the existence of the other, has to count. The timers
// that measure CPU time stand still while the process does.
func (t Thread) MayBeSignalled() bool {
	if t.caught&(1<<(unix.SIGALRM-1)) != 0 {
		return true
	}
	timers, err := os.ReadFile(t.Path("timers"))
	if errors.Is(err, fs.ErrNotExist) { // a kernel without CONFIG_CHECKPOINT_RESTORE
		return t.caught != 0
	}
	return err != nil || len(timers) > 0
}
