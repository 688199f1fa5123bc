package pipeline

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/proc"
)

// maxDescriptors bounds what one look reads from /proc. Past it nothing is proved.
const maxDescriptors = 2048

func (m *member) threadIDs() []int {
	box := m.box.Load()
	if box == nil {
		return nil
	}
	ids, _ := box.Threads() // With none, nothing is proved.
	return ids
}

func (m *member) sleepers() []proc.Thread { return proc.Sleepers(m.threadIDs()) }

// unmoved reports whether the member has slept ever since sleepers returned these.
func (m *member) unmoved(threads []proc.Thread) bool {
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
func (e end) is(t proc.Thread, fd string) (bool, error) {
	path := t.Path("fd/" + fd)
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
	if found, _ := e.is(proc.Thread{ID: ids[0]}, strconv.Itoa(e.fd)); found {
		return held
	}
	threads, budget := m.sleepers(), maxDescriptors
	for _, t := range threads {
		fds, err := listNames(t.Path("fd"), budget+1)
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
