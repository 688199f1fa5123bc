package statedir

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Trees are the unpacked images in a state directory. A sealed one belongs to root, and
// nobody may write to it. Its top directory gets root's group last, as the mark of that.
type Trees struct {
	State *os.File
	// User is the server's UID and GID.
	User int
}

// in calls do with the directory that holds the named tree.
func (t Trees) in(name string, do func(trees *os.File) error) error {
	if name == "" || name[0] == '.' || strings.Contains(name, "/") {
		return fmt.Errorf("%.80q cannot name an image", name)
	}
	return visit(t.State, "images/trees", func(trees *os.File, s unix.Stat_t) error {
		if int(s.Gid) != t.User {
			return fmt.Errorf("%s is not the server's", trees.Name())
		}
		return do(trees)
	})
}

// Seal takes over a tree in which everything is the server's.
func (t Trees) Seal(name string) error {
	return t.in(name, func(trees *os.File) error {
		return visit(trees, name, func(top *os.File, s unix.Stat_t) error {
			if err := t.seal(top, s, map[uint64]bool{}, 0); err != nil {
				return err
			}
			return chown(top, 0, 0)
		})
	})
}

// seal closes a directory to the server before it looks inside. linked has the inodes of
// sealed files that have further names.
func (t Trees) seal(entry *os.File, s unix.Stat_t, linked map[uint64]bool, depth int) (err error) {
	kind := s.Mode & unix.S_IFMT
	switch {
	case kind == unix.S_IFREG && s.Uid == 0 && linked[s.Ino]:
		return nil
	case int(s.Uid) != t.User || kind != unix.S_IFDIR && kind != unix.S_IFREG && kind != unix.S_IFLNK:
		return fmt.Errorf("%s is not a file, a directory or a link of the server's", entry.Name())
	case depth == 0:
		err = chown(entry, 0, t.User)
	default:
		err = chown(entry, 0, 0)
	}
	if err != nil || kind == unix.S_IFLNK {
		return err
	}
	if err := chmod(entry, s.Mode&0o555); err != nil || kind == unix.S_IFREG {
		linked[s.Ino] = s.Nlink > 1
		return err
	}
	return each(entry, depth, func(name string) error {
		return visit(entry, name, func(below *os.File, s unix.Stat_t) error { return t.seal(below, s, linked, depth+1) })
	})
}

// Open opens an entry of a sealed tree, whose top is ".". A link is opened with O_PATH.
// There is no file, and no error, if the entry does not exist.
func (t Trees) Open(name, entry string) (file *os.File, err error) {
	err = t.in(name, func(trees *os.File) error {
		return visit(trees, name, func(top *os.File, s unix.Stat_t) error {
			if s.Uid != 0 || s.Gid != 0 || s.Mode&0o022 != 0 {
				return fmt.Errorf("%s has not been sealed: it must belong to root, and be read-only", top.Name())
			}
			if file, err = open(top, entry, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK); errors.Is(err, unix.ELOOP) {
				file, err = open(top, entry, unix.O_PATH|unix.O_NOFOLLOW)
			}
			return err
		})
	})
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return nil, nil
	}
	return file, err
}

// Remove deletes a tree, if it exists.
func (t Trees) Remove(name string) error {
	return t.in(name, func(trees *os.File) error {
		root, err := os.OpenRoot(procPath(trees))
		if err != nil {
			return err
		}
		return cmp.Or(root.RemoveAll(name), root.Close())
	})
}
