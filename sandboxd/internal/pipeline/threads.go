package pipeline

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Bounds on what one look reads from /proc. Past them nothing is proved.
const (
	maxThreads     = 512
	maxDescriptors = 2048
)

// thread is a sleeping thread. Two equal values show that it did not run between them.
type thread struct {
	id int
	// switches counts the times that it left a CPU.
	switches uint64
	// caught has bit n-1 set if the process has a handler for signal n.
	caught uint64
}

func (t thread) path(name string) string { return "/proc/" + strconv.Itoa(t.id) + "/" + name }

// target says what a descriptor is, as in "pipe:[1234]", or nothing if it is closed.
func (t thread) target(fd int) string {
	name, _ := os.Readlink(t.path("fd/" + strconv.Itoa(fd)))
	return name
}

func (m *member) threadIDs() []int {
	box := m.box.Load()
	if box == nil {
		return nil
	}
	ids, err := box.Threads()
	if err != nil || len(ids) > maxThreads {
		return nil
	}
	return ids
}

// sleepers returns the member's threads if its program has started, has not
// ended, and all of them are asleep. Otherwise it returns nil.
func (m *member) sleepers() []thread {
	var threads []thread
	for _, id := range m.threadIDs() {
		t := thread{id: id}
		raw, err := os.ReadFile(t.path("status"))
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

// unmoved reports whether the member has slept ever since sleepers returned these.
func (m *member) unmoved(threads []thread) bool {
	return len(threads) > 0 && slices.Equal(threads, m.sleepers())
}

// end is one end of a pipe as a member was given it.
type end struct {
	pipe *pipe
	fd   int
	// access is the permission that the link in /proc has for this direction.
	access fs.FileMode
}

// is reports whether a descriptor is this end.
func (e end) is(t thread, fd string) (bool, error) {
	path := t.path("fd/" + fd)
	if name, err := os.Readlink(path); err != nil || name != e.pipe.name {
		return false, err
	}
	info, err := os.Lstat(path)
	return err == nil && info.Mode()&e.access != 0, err
}

// grip is what is known of a member's hold on an end.
type grip int

const (
	unknown grip = iota
	held
	released
)

// grip searches the member for an end, under any number. A search that finds
// nothing counts only if no thread ran meanwhile: one could have moved the
// descriptor, or have been closing it on its way out.
func (m *member) grip(e end) grip {
	ids := m.threadIDs()
	if len(ids) == 0 {
		return unknown
	}
	if found, _ := e.is(thread{id: ids[0]}, strconv.Itoa(e.fd)); found {
		return held
	}
	threads, budget := m.sleepers(), maxDescriptors
	for _, t := range threads {
		fds, err := listNames(t.path("fd"), budget+1)
		if budget -= len(fds); err != nil || budget < 0 {
			return unknown
		}
		for _, fd := range fds {
			if found, err := e.is(t, fd); err != nil {
				return unknown
			} else if found {
				return held
			}
		}
	}
	if !m.unmoved(threads) {
		return unknown
	}
	return released
}

func listNames(path string, most int) ([]string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(most)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	return names, err
}
