package cgroups

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"
)

// maxProcesses is the kernel's PID_MAX_LIMIT, the most that pids.max takes.
const maxProcesses = 4 << 20

// guard keeps descriptors from being used once they are closed, when their
// numbers may already belong to another run's cgroup.
type guard struct {
	mu     sync.RWMutex
	closed bool
}

// enter must be followed by leave if it succeeds.
func (g *guard) enter() error {
	g.mu.RLock()
	if g.closed {
		g.mu.RUnlock()
		return fmt.Errorf("cgroup was removed: %w", fs.ErrClosed)
	}
	return nil
}

func (g *guard) leave() { g.mu.RUnlock() }

// shut runs teardown the first time that it is called, with nobody inside.
func (g *guard) shut(teardown func() error) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return nil
	}
	g.closed = true
	return teardown()
}

// holdings owns a group's directories and descriptors. After a step of building
// it fails the rest do nothing, so that there is one error path.
type holdings struct {
	guard
	kill  killFunc
	dirs  []string
	files []file
	err   error
}

func (h *holdings) mkdir(parent file, name string) file {
	if h.err != nil {
		return file{}
	}
	dir := file{path: parent.path + "/" + name}
	if h.err = dir.wrap("mkdir", unix.Mkdirat(parent.fd, name, 0o700)); h.err == nil {
		h.dirs = append(h.dirs, dir.path)
	}
	return h.open(parent, name, unix.O_DIRECTORY)
}

func (h *holdings) open(dir file, name string, flags int) (f file) {
	if h.err != nil {
		return file{}
	}
	if f, h.err = dir.open(name, flags); h.err == nil {
		h.files = append(h.files, f)
	}
	return f
}

func (h *holdings) set(dir file, name, value string) {
	if h.err == nil {
		h.err = dir.set(name, value)
	}
}

// finish ends the building, and undoes it if a step failed.
func (h *holdings) finish(group Group) (Group, error) {
	if h.err != nil {
		return nil, errors.Join(h.err, h.Remove())
	}
	return group, nil
}

func (h *holdings) Remove() error {
	return h.shut(func() (err error) {
		for _, f := range h.files {
			f.close()
		}
		for _, dir := range h.dirs {
			err = errors.Join(err, destroy(context.Background(), dir, h.kill))
		}
		return err
	})
}

func (l Limits) validate() error {
	if l.MemoryBytes <= 0 {
		return fmt.Errorf("memory limit %d is not positive", l.MemoryBytes)
	}
	if l.Processes <= 0 || l.Processes > maxProcesses {
		return fmt.Errorf("process limit %d is not between 1 and %d", l.Processes, maxProcesses)
	}
	for _, cpu := range l.CPUs {
		if cpu < 0 {
			return fmt.Errorf("CPU number %d is negative", cpu)
		}
	}
	return nil
}
