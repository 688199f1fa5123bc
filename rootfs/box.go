package rootfs

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// WorkDir is a box's working directory.
const WorkDir = "/box"

// ShortDir is an empty directory in a root that Build made, on which a box can mount WorkDir again.
const ShortDir = "/w"

// Step is one mount, or with no Source one new directory or file, that a box makes for itself.
type Step struct {
	Source, Target, Type, Data string
	// Flags are those of mount, or else the mode, with S_IFREG for a file.
	Flags uint32
}

// BoxSteps turns a copy of a Root into a box's own file system. /box, /tmp and
// /dev/shm share one tmpfs, so that one cap covers them; see CapDisk.
func BoxSteps() []Step {
	const safe = unix.MS_NOSUID | unix.MS_NODEV
	return []Step{
		// A tmpfs that starts with no cap cannot be given one later.
		{Source: "box", Target: WorkDir, Type: "tmpfs", Flags: safe, Data: "size=1024g,nr_inodes=1m,huge=never"},
		{Target: WorkDir + "/tmp", Flags: 0o1777},
		{Target: WorkDir + "/shm", Flags: 0o1777},
		{Target: WorkDir + "/box", Flags: 0o755},
		{Source: WorkDir + "/tmp", Target: "/tmp", Flags: unix.MS_BIND},
		{Source: WorkDir + "/shm", Target: "/dev/shm", Flags: unix.MS_BIND},
		{Source: WorkDir + "/box", Target: WorkDir, Flags: unix.MS_BIND},
		procStep("/proc"),
	}
}

func procStep(target string) Step {
	// subset=pid masks everything that is not a process: unlike a list of paths,
	// it also covers what later kernels add. hidepid hides the box's init.
	return Step{
		Source: "proc", Target: target, Type: "proc", Data: "subset=pid,hidepid=invisible",
		Flags: unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC | unix.MS_RDONLY,
	}
}

func inodesFor(bytes int64) int64 { return min(max(bytes/4096, 64), 65536) }

// CapDisk lets the box whose WorkDir is open as dir grow by the given bytes,
// rounded up to pages, and by one inode for each 4 KiB of them (at least 64, at
// most 65,536). It returns the box's whole capacity in bytes.
func CapDisk(dir int, bytes int64) (capacity int64, err error) {
	var now unix.Statfs_t
	if err := unix.Fstatfs(dir, &now); err != nil {
		return 0, pathError("statfs", WorkDir, err)
	}
	capacity = int64(now.Blocks-now.Bfree)*now.Bsize + bytes
	inodes := int64(now.Files-now.Ffree) + inodesFor(bytes)

	fs, err := unix.Fspick(dir, "", unix.FSPICK_EMPTY_PATH|unix.FSPICK_CLOEXEC)
	if err != nil {
		return 0, pathError("fspick", WorkDir, err)
	}
	err = errors.Join(
		unix.FsconfigSetString(fs, "size", strconv.FormatInt(capacity, 10)),
		unix.FsconfigSetString(fs, "nr_inodes", strconv.FormatInt(inodes, 10)),
		unix.FsconfigReconfigure(fs),
		unix.Close(fs))
	if err != nil {
		return 0, fmt.Errorf("cap %s at %d bytes: %w", WorkDir, capacity, err)
	}
	return capacity, nil
}

// DiskFull reports whether the box whose WorkDir is open as dir has run out of
// space or inodes.
func DiskFull(dir int) (bool, error) {
	var now unix.Statfs_t
	if err := unix.Fstatfs(dir, &now); err != nil {
		return false, pathError("statfs", WorkDir, err)
	}
	return now.Bfree == 0 || now.Ffree == 0, nil
}

// Share returns a detached read-only mount of the file or directory f, for
// move_mount. The caller closes it.
func Share(f *os.File, executable bool) (int, error) {
	mount, err := unix.OpenTree(int(f.Fd()), "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH)
	if err != nil {
		return -1, pathError("open_tree", f.Name(), err)
	}
	attr := unix.MountAttr{
		Attr_set:    unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV,
		Propagation: unix.MS_PRIVATE,
	}
	if executable {
		// Hardened hosts mount /var or /tmp noexec, which a copy would not inherit.
		attr.Attr_clr = unix.MOUNT_ATTR_NOEXEC
	} else {
		attr.Attr_set |= unix.MOUNT_ATTR_NOEXEC
	}
	if err := unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH, &attr); err != nil {
		return -1, errors.Join(pathError("make read-only", f.Name(), err), unix.Close(mount))
	}
	return mount, nil
}
