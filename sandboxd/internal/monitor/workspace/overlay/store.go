package overlay

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// ErrNoRoom says that the files with which a workspace starts exceed its caps.
const ErrNoRoom = unix.ENOSPC

// storeInodes is the cap while a store is filled. Copying takes a further name
// for each file that has several.
func storeInodes(inodes int) int { return 2*inodes + 4096 }

// NewStore returns a detached tmpfs for a workspace's files. They last until it is
// closed and the workspace is gone, and count as memory of whoever wrote them.
func NewStore(bytes int64, inodes int) (*os.File, error) {
	fs, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("fsopen", err)
	}
	defer func() { _ = unix.Close(fs) }()
	err = errors.Join(
		unix.FsconfigSetString(fs, "mode", "0700"),
		// Under a host's default of huge pages, each small file would take 2 MiB.
		unix.FsconfigSetString(fs, "huge", "never"),
		unix.FsconfigSetString(fs, "size", strconv.FormatInt(bytes, 10)),
		unix.FsconfigSetString(fs, "nr_inodes", strconv.Itoa(storeInodes(inodes))),
		unix.FsconfigCreate(fs))
	if err != nil {
		return nil, os.NewSyscallError("fsconfig", err)
	}
	mount, err := unix.Fsmount(fs, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV)
	if err != nil {
		return nil, os.NewSyscallError("fsmount", err)
	}
	return os.NewFile(uintptr(mount), "store"), nil
}

// Used returns what a store holds.
func Used(store *os.File) (bytes int64, inodes int, err error) {
	var now unix.Statfs_t
	if err := unix.Fstatfs(int(store.Fd()), &now); err != nil {
		return 0, 0, os.NewSyscallError("statfs", err)
	}
	return int64(now.Blocks-now.Bfree) * now.Bsize, int(now.Files - now.Ffree), nil
}

func capInodes(store *os.File, inodes int) error {
	if _, used, err := Used(store); err != nil {
		return err
	} else if used > inodes {
		return fmt.Errorf("%d inodes are needed: %w", used, ErrNoRoom)
	}
	fs, err := unix.Fspick(int(store.Fd()), "", unix.FSPICK_EMPTY_PATH|unix.FSPICK_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("fspick", err)
	}
	return os.NewSyscallError("fsconfig",
		errors.Join(unix.FsconfigSetString(fs, "nr_inodes", strconv.Itoa(inodes)), unix.FsconfigReconfigure(fs), unix.Close(fs)))
}
