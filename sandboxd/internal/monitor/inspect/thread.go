// Package inspect reads from /proc what the threads of a box are doing, which only root may.
package inspect

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

// maxThreads bounds what one look reads.
const maxThreads = 512

// thread is a thread's id on the host.
type thread int

func (t thread) path(name string) string { return "/proc/" + strconv.Itoa(int(t)) + "/" + name }

// target says what a descriptor is, as in "pipe:[1234]", or nothing if it is closed.
func (t thread) target(fd int) string {
	name, _ := os.Readlink(t.path("fd/" + strconv.Itoa(fd)))
	return name
}

// status is empty once the thread is gone.
func (t thread) status() string {
	raw, _ := os.ReadFile(t.path("status"))
	return string(raw)
}

// field returns a value of a status file. The program chooses the name on the
// first line, but the kernel escapes a newline in it.
func field(status, name string) string {
	_, rest, _ := strings.Cut(status, "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

// Sleepers answers protocol.Sleepers.
func Sleepers(ids []int) (sleepers []protocol.Sleeper) {
	if len(ids) > maxThreads {
		return nil
	}
	for _, id := range ids {
		status := thread(id).status()
		state := field(status, "State")
		if strings.HasPrefix(state, "Z") {
			continue
		}
		voluntary, err := strconv.ParseUint(field(status, "voluntary_ctxt_switches"), 10, 64)
		forced, forcedErr := strconv.ParseUint(field(status, "nonvoluntary_ctxt_switches"), 10, 64)
		// A box's process is root until it is told to start.
		if err != nil || forcedErr != nil || !strings.HasPrefix(state, "S") || strings.HasPrefix(field(status, "Uid"), "0\t") {
			return nil
		}
		sleepers = append(sleepers, protocol.Sleeper{ID: id, Switches: voluntary + forced})
	}
	return sleepers
}

// Waits answers protocol.Waits for the box whose first process is given.
func Waits(ids []int, first int, timers bool) (waits []protocol.Wait) {
	standard := []string{thread(first).target(0), thread(first).target(1)}
	for _, id := range ids {
		t := thread(id)
		targets := func(fds []int) (list []protocol.Target) {
			for _, fd := range fds {
				name := t.target(fd)
				list = append(list, protocol.Target{Name: name, Standard: slices.Contains(standard, name)})
			}
			return list
		}
		w := t.wait()
		if w.Kind == protocol.Running && strings.HasPrefix(field(t.status(), "State"), "Z") {
			continue // A main thread that has exited stays until the others do.
		}
		waits = append(waits, protocol.Wait{
			Kind: w.Kind, Read: targets(w.Read), Write: targets(w.Write), Timed: w.Timed, Signalled: timers && t.mayBeSignalled(),
		})
		if w.Kind == protocol.Running {
			break
		}
	}
	return waits
}

// mayBeSignalled reports whether a timer could wake the process of a thread that sleeps.
// Nothing in /proc shows an alarm or says whether a POSIX timer is armed, so a
// handler for the one, or the existence of the other, has to count. The timers
// that measure CPU time stand still while the process does.
func (t thread) mayBeSignalled() bool {
	caught, err := strconv.ParseUint(field(t.status(), "SigCgt"), 16, 64)
	if err != nil || caught&(1<<(unix.SIGALRM-1)) != 0 {
		return true
	}
	timers, err := os.ReadFile(t.path("timers"))
	if errors.Is(err, fs.ErrNotExist) { // a kernel without CONFIG_CHECKPOINT_RESTORE
		return caught != 0
	}
	return err != nil || len(timers) > 0
}
