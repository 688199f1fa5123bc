package numbered

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

const scanBytes = 8 << 10

var errMoved = errors.New("a directory was moved meanwhile")

// node is an inode that is held by an O_PATH descriptor, so that what was
// examined is what gets changed.
type node struct {
	unix.Stat_t
	fd     int
	parent int
	name   string
}

func (n *node) is(kind uint32) bool { return n.Mode&unix.S_IFMT == kind }

type inode struct{ dev, ino uint64 }

func (n *node) inode() inode { return inode{n.Dev, n.Ino} }

// visitor is what a walk does.
type visitor interface {
	// enters says whether to look into a directory.
	enters(*node) bool
	// visit is given every node, a directory after its contents.
	visit(*node) error
}

// level is a directory that the walk is in or below.
type level struct {
	inode
	name string
	// pending are its subdirectories that are still to be entered.
	pending []string
}

// walk visits name in the directory top and all below it. It follows no link and
// leaves mounts alone. It holds a few descriptors at any depth, because it climbs
// by "..", and checks that this leads back to where it came from.
func walk(top int, name string, v visitor) error {
	at, err := openNode(top, ".")
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(at.fd) }()
	levels := []level{{inode: at.inode(), pending: []string{name}}}
	buffer := make([]byte, scanBytes)
	for {
		here := &levels[len(levels)-1]
		if last := len(here.pending) - 1; last >= 0 {
			name := here.pending[last]
			here.pending = here.pending[:last]
			dir, err := examine(at.fd, name, v)
			if err != nil {
				return err
			} else if dir == nil {
				continue
			}
			_ = unix.Close(at.fd)
			at = dir
			pending, err := scan(at.fd, buffer, v)
			if err != nil {
				return fmt.Errorf("in %q: %w", name, err)
			}
			levels = append(levels, level{inode: at.inode(), name: name, pending: pending})
			continue
		}
		if len(levels) == 1 {
			return nil
		}
		up, err := openNode(at.fd, "..")
		if err != nil {
			return fmt.Errorf("leave %q: %w", here.name, err)
		}
		left := at
		at, left.parent, left.name = up, up.fd, here.name
		levels = levels[:len(levels)-1]
		if err = errMoved; up.inode() == levels[len(levels)-1].inode {
			err = v.visit(left)
		}
		_ = unix.Close(left.fd)
		if err != nil {
			return fmt.Errorf("%q: %w", left.name, err)
		}
	}
}

// walkBelow is walk for everything in the directory top.
func walkBelow(top int, v visitor) error {
	pending, err := scan(top, make([]byte, scanBytes), v)
	for i := 0; i < len(pending) && err == nil; i++ {
		err = walk(top, pending[i], v)
	}
	return err
}

// examine returns a directory that is to be entered, open, and visits anything else.
func examine(parent int, name string, v visitor) (*node, error) {
	n, err := openNode(parent, name)
	switch {
	case err == unix.ENOENT || err == unix.EXDEV:
		return nil, nil
	case err != nil:
	case n.is(unix.S_IFDIR) && v.enters(n):
		return n, nil
	default:
		err = v.visit(n)
		_ = unix.Close(n.fd)
	}
	if err != nil {
		return nil, fmt.Errorf("%q: %w", name, err)
	}
	return nil, nil
}

// scan examines a directory's entries, and returns those that are to be entered.
func scan(dir int, buffer []byte, v visitor) (pending []string, err error) {
	fd, err := unix.Openat(dir, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(fd) }()
	for {
		size, err := unix.Getdents(fd, buffer)
		if size <= 0 {
			return pending, unlessGone(err)
		}
		_, _, names := unix.ParseDirent(buffer[:size], -1, nil)
		for _, name := range names {
			below, err := examine(dir, name, v)
			if err != nil {
				return nil, err
			} else if below != nil {
				_ = unix.Close(below.fd)
				pending = append(pending, name)
			}
		}
	}
}

func openNode(parent int, name string) (*node, error) {
	fd, err := unix.Openat2(parent, name, &unix.OpenHow{
		Flags:   unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV,
	})
	if err != nil {
		return nil, err
	}
	n := &node{fd: fd, parent: parent, name: name}
	if err := unix.Fstat(fd, &n.Stat_t); err != nil {
		_ = unix.Close(fd)
		return nil, err
	}
	return n, nil
}
