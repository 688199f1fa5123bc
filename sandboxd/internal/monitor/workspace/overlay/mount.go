package overlay

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: path, Err: err}
}

// cloneMount returns a detached copy of the mount at path, without those below it.
func cloneMount(path string) (*os.File, error) {
	fd, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return nil, pathError("open_tree", path, err)
	}
	return os.NewFile(uintptr(fd), path), nil
}

func attach(source, target *os.File) error {
	return pathError("move_mount", target.Name(),
		unix.MoveMount(int(source.Fd()), "", int(target.Fd()), "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH))
}

// attachNew attaches source at a new directory, on a path that only we have written.
func attachNew(source *os.File, path string) error {
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	return pathError("move_mount", path, unix.MoveMount(int(source.Fd()), "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

// openBeneath opens a mount point in a tree that an image or a workspace has shaped.
func openBeneath(top, point string) (*os.File, error) {
	fd, err := unix.Openat2(unix.AT_FDCWD, top+point, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, pathError("open the mount point", point, err)
	}
	return os.NewFile(uintptr(fd), point), nil
}

func mapOwners(mount, userNamespace *os.File) error {
	return unix.MountSetattr(int(mount.Fd()), "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(userNamespace.Fd())})
}

// makeDir makes a directory with exactly this mode, unless it exists, on a path that only we have written.
func makeDir(path string, mode, uid, gid uint32) error {
	if err := unix.Mkdir(path, 0o700); err == unix.EEXIST {
		return nil
	} else if err != nil {
		return pathError("mkdir", path, err)
	}
	return pathError("set up", path, errors.Join(unix.Chown(path, int(uid), int(gid)), unix.Chmod(path, mode&0o7777)))
}
