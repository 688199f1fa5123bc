// Package statedir is root's part in keeping the daemon's state. It gives the directories
// to the server's user, and takes images back so that the server cannot change them.
//
// The server may be hostile and may change a directory at any moment. So nothing here follows
// a link, and whatever is examined is held open until it has been changed.
package statedir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// maxDepth is twice what an image may have.
const maxDepth = 128

// Disks has the files of workspaces. It is in the state directory, but never the server's.
const Disks = "workspace-disks"

// Layout lists the daemon's entries in a directory. Nil means that all in it is the daemon's.
type Layout map[string]Layout

// State is the layout of the state directory. The trees of images stay root's.
func State() Layout {
	return Layout{
		"files": nil, "scratch": nil, "erasing": nil, "erasing.new": nil, "backup.json": nil,
		"records.db": nil, "records.db.new": nil, "records.fault": nil, "records.saved": nil, "workspaces": nil,
		"cache":  {"builds": nil, "versions": nil, "warm": nil, "tmp": nil},
		"images": {"index.json": nil, "index.json.new": nil, "attributes": nil, "trees": {}},
	}
}

// Share makes a directory if need be, gives what root has stored in it to the user, and
// opens it. The path is the operator's, so links on the way to it are followed.
func Share(path string, layout Layout, user int) (*os.File, error) {
	err := os.MkdirAll(path, 0o700)
	if err != nil {
		return nil, err
	}
	parent, _ := os.Open(filepath.Dir(path))
	_ = parent.Sync() // The server may be unable to reach it. Not every file system can do this.
	helper.CloseAll(parent)
	dir, err := os.Open(path)
	if err == nil {
		err = adopt(dir, layout, user, 0)
	}
	if err != nil {
		helper.CloseAll(dir)
		return nil, err
	}
	return dir, nil
}

// adopt changes a directory after all that is in it, so that the next start finishes
// what a crash interrupted.
func adopt(dir *os.File, layout Layout, user, depth int) error {
	self, err := stat(dir)
	if err != nil {
		return err
	}
	shared := false
	err = each(dir, depth, func(name string) error {
		below, known := layout[name]
		if layout != nil && !known {
			shared = shared || name != "lost+found" && name != Disks
			return nil
		}
		return visit(dir, name, func(entry *os.File, s unix.Stat_t) error {
			switch kind := s.Mode & unix.S_IFMT; {
			case layout != nil && kind == unix.S_IFLNK:
				return fmt.Errorf("%s is a symbolic link; mount its target there instead", entry.Name())
			case layout != nil && kind == unix.S_IFDIR && s.Uid != 0 && int(s.Uid) != user:
				return fmt.Errorf("%s belongs to UID %d, who could replace stored files", entry.Name(), s.Uid)
			case int(s.Uid) == user && below == nil:
				return nil
			case kind == unix.S_IFDIR:
				return adopt(entry, below, user, depth+1)
			case s.Nlink > 1 && int(self.Gid) == user:
				return nil // The server may have linked it here from elsewhere.
			}
			return chown(entry, user, user)
		})
	})
	switch {
	case err != nil:
		return err
	case layout == nil:
		return chown(dir, user, user)
	case shared:
		// A slip such as --state-dir /var/lib must not lock others out, or expose their entries.
		return errors.Join(chown(dir, 0, user), chmod(dir, self.Mode&0o7777|unix.S_ISVTX|0o070))
	}
	return errors.Join(chown(dir, user, user), chmod(dir, 0o700))
}

func each(dir *os.File, depth int, do func(name string) error) error {
	if depth > maxDepth {
		return fmt.Errorf("%s is more than %d levels deep", dir.Name(), maxDepth)
	}
	listing, err := open(dir, ".", unix.O_RDONLY)
	if err != nil {
		return err
	}
	names, err := listing.Readdirnames(0)
	helper.CloseAll(listing)
	for i := 0; i < len(names) && err == nil; i++ {
		err = do(names[i])
	}
	return err
}

// visit holds an entry by an O_PATH descriptor, which even a device or a FIFO does not notice.
func visit(dir *os.File, name string, do func(*os.File, unix.Stat_t) error) error {
	entry, err := open(dir, name, unix.O_PATH|unix.O_NOFOLLOW)
	if err != nil {
		return err
	}
	defer helper.CloseAll(entry)
	s, err := stat(entry)
	if err != nil {
		return err
	}
	return do(entry, s)
}

func open(dir *os.File, name string, flags uint64) (*os.File, error) {
	path := filepath.Join(dir.Name(), name)
	fd, err := unix.Openat2(int(dir.Fd()), name, &unix.OpenHow{Flags: flags | unix.O_CLOEXEC, Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func stat(f *os.File) (s unix.Stat_t, err error) {
	err = unix.Fstat(int(f.Fd()), &s)
	return s, failure("stat", f, err)
}

func chown(f *os.File, uid, gid int) error {
	return failure("chown", f, unix.Fchownat(int(f.Fd()), "", uid, gid, unix.AT_EMPTY_PATH|unix.AT_SYMLINK_NOFOLLOW))
}

// chmod goes by way of /proc, as fchmod takes no O_PATH descriptor. f must not be a link.
func chmod(f *os.File, mode uint32) error { return failure("chmod", f, unix.Chmod(procPath(f), mode)) }

func procPath(f *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", f.Fd()) }

func failure(op string, f *os.File, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: f.Name(), Err: err}
}
