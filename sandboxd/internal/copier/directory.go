package copier

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// directory is held open, so that a rename cannot lead a walk astray.
type directory struct {
	file *os.File
	stat unix.Stat_t
	// path is for messages. It ends in a slash.
	path  string
	depth int
}

func (d *directory) fd() int { return int(d.file.Fd()) }

// each visits the entries in the order of their names, so that equal trees give equal archives.
func (d *directory) each(visit func(name string) error) error {
	names, err := d.file.Readdirnames(0)
	if err != nil && !errors.Is(err, unix.ENOENT) { // It has been removed.
		return fmt.Errorf("list %.300q: %w", d.path, errors.Unwrap(err))
	}
	slices.Sort(names)
	for _, name := range names {
		if err := visit(name); err != nil {
			return err
		}
	}
	return nil
}

// isVirtual finds the kernel's file systems wherever they are mounted, as in a chroot. Some of
// their files block or never end.
func (d *directory) isVirtual() bool {
	switch fileSystemOf(d.file) {
	case unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC, unix.CGROUP_SUPER_MAGIC, unix.CGROUP2_SUPER_MAGIC:
		return true
	}
	return false
}

// open follows no link, and does not wait if the entry has become a FIFO.
func open(dir int, name string, flags int) (f *os.File, stat unix.Stat_t, err error) {
	fd, err := unix.Openat(dir, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, stat, err
	}
	if err := unix.Fstat(fd, &stat); err != nil {
		_ = unix.Close(fd)
		return nil, stat, err
	}
	return os.NewFile(uintptr(fd), name), stat, nil
}

// fileSystemOf returns a file system's magic number, or 0 if it does not tell.
func fileSystemOf(f *os.File) int64 {
	var stat unix.Statfs_t
	_ = unix.Fstatfs(int(f.Fd()), &stat)
	return stat.Type
}
