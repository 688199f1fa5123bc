package rootfs

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxTableBytes is room for some thousands of mounts below one source. Whoever has a user
// namespace can make far more, and this process would pay for the list and for the copies.
const maxTableBytes = 512 << 10

// checkNothingCovered refuses a directory if binding it would leave out a mount below it.
// That would show what the mount covers, which the directory's opener cannot see.
//
// It changes the root of the calling thread, whose directory in /proc is self.
func (m Mount) checkNothingCovered(self *os.File) error {
	fd := int(m.Source.Fd())
	var stat unix.Statx_t
	if err := unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &stat); err != nil {
		return os.NewSyscallError("statx", err)
	}
	table, err := mountsBelow(fd, self)
	if err != nil {
		return err
	}
	id := strconv.FormatUint(stat.Mnt_id, 10)
	for line := range strings.Lines(table) {
		// The fields are the mount, its parent, two others, the mount point, options and tags.
		before, _, _ := strings.Cut(line, " - ")
		switch f := strings.Split(before, " "); {
		case len(f) < 6:
		case slices.Contains(f[6:], "unbindable"):
			return fmt.Errorf("the mount at %q in the source is unbindable", f[4])
		case !m.Recursive && f[1] == id:
			return fmt.Errorf("the source must be bound recursively, or what the mount at %q in it covers would show", f[4])
		}
	}
	return nil
}

// mountsBelow returns the lines of mountinfo for a directory. The kernel lists only what
// lies below the reader's root, which spares comparing paths that may not even lead there.
func mountsBelow(dir int, self *os.File) (string, error) {
	if err := unix.Fchdir(dir); err != nil {
		return "", os.NewSyscallError("fchdir", err)
	}
	if err := unix.Chroot("."); err != nil {
		return "", os.NewSyscallError("chroot", err)
	}
	fd, err := unix.Openat(int(self.Fd()), "mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", pathError("open", self.Name()+"/mountinfo", err)
	}
	file := os.NewFile(uintptr(fd), "mountinfo")
	defer func() { _ = file.Close() }()
	table, err := io.ReadAll(io.LimitReader(file, maxTableBytes))
	if len(table) == maxTableBytes {
		return "", errors.New("the source has too many mounts below it")
	}
	return string(table), err
}
