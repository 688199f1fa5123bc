package rootfs

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// The values of Mount.Type.
const (
	// TypeProc shows each box its own processes, read-only.
	TypeProc = "proc"
	// TypeTmpfs is an empty directory that everyone may write to.
	TypeTmpfs = "tmpfs"
	// TypeDev is the minimal /dev, read-only, with a mount point named shm.
	TypeDev = "dev"
)

const (
	// MaxMounts is how many mounts Assemble takes.
	MaxMounts = 128
	// DefaultTmpfsBytes caps a tmpfs that names no size.
	DefaultTmpfsBytes = 256 << 20

	maxTargetBytes = 1024
	// A box mounts proc itself, from a request of fixed size.
	maxProcMounts      = 4
	maxProcTargetBytes = 23
)

// Mount is one part of an assembled root. Exactly one of Source and Type is set.
type Mount struct {
	// Target is a clean absolute path other than /. Below another Source it must
	// exist already, with no symbolic link on the way.
	Target string
	// Source is an open directory or regular file of this process's mount namespace,
	// or of the one given to AssembleFrom. The caller keeps ownership. It is always
	// nosuid and nodev, and never more writable or executable than its own mount.
	Source *os.File
	Type   string
	// Writable and Recursive apply to a Source, NoExec to a tmpfs too. A source
	// with mounts below it is refused unless Recursive is set and none is unbindable.
	Writable, NoExec, Recursive bool
	// SizeBytes caps a tmpfs. Zero means DefaultTmpfsBytes.
	SizeBytes int64
}

// sortMounts checks the list and returns it with parents first.
func sortMounts(mounts []Mount) ([]Mount, error) {
	if len(mounts) > MaxMounts {
		return nil, fmt.Errorf("%d mounts are more than the limit of %d", len(mounts), MaxMounts)
	}
	mounts = slices.Clone(mounts)
	slices.SortFunc(mounts, func(a, b Mount) int { return strings.Compare(a.Target, b.Target) })
	procs := 0
	for i, m := range mounts {
		if err := m.check(mounts[:i]); err != nil {
			return nil, fmt.Errorf("mount %.200q: %w", m.Target, err)
		}
		if m.Type == TypeProc {
			procs++
		}
	}
	if procs > maxProcMounts {
		return nil, fmt.Errorf("proc can be mounted at most %d times", maxProcMounts)
	}
	return mounts, nil
}

func (m Mount) check(earlier []Mount) error {
	switch {
	case len(m.Target) > maxTargetBytes:
		return fmt.Errorf("the target is longer than %d bytes", maxTargetBytes)
	case !path.IsAbs(m.Target) || path.Clean(m.Target) != m.Target || m.Target == "/" || strings.ContainsRune(m.Target, 0):
		return errors.New("the target must be a clean absolute path other than /")
	case (m.Source == nil) == (m.Type == ""):
		return errors.New("it needs exactly one of a source and a type")
	case !slices.Contains([]string{"", TypeProc, TypeTmpfs, TypeDev}, m.Type):
		return fmt.Errorf("the type %.40q is none of proc, tmpfs and dev", m.Type)
	case m.SizeBytes < 0:
		return errors.New("the size is negative")
	case m.Type == TypeProc && len(m.Target) > maxProcTargetBytes:
		return fmt.Errorf("the target of proc is longer than %d bytes", maxProcTargetBytes)
	}
	for _, above := range earlier {
		switch {
		case above.Target == m.Target:
			return errors.New("the target is listed twice")
		case !within(m.Target, above.Target):
		case above.Type == TypeProc:
			return errors.New("nothing can be mounted below proc")
		case m.Type == TypeProc:
			// Init mounts it by path, so nobody else may be able to change the way.
			return fmt.Errorf("proc cannot be mounted below the mount %q", above.Target)
		}
	}
	return nil
}

// cloneSource returns a detached mount. It only ever adds restrictions.
func (m Mount) cloneSource(self *os.File) (int, error) {
	var recursive uint
	if m.Recursive {
		recursive = unix.AT_RECURSIVE
	}
	if info, err := m.Source.Stat(); err != nil {
		return -1, err
	} else if !info.IsDir() && !info.Mode().IsRegular() {
		return -1, errors.New("the source is neither a directory nor a regular file")
	} else if info.IsDir() {
		if err := m.checkNothingCovered(self); err != nil {
			return -1, err
		}
	}
	mount, err := unix.OpenTree(int(m.Source.Fd()), "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH|recursive)
	if err == unix.EINVAL {
		return -1, errors.New("the source was opened in another mount namespace, or its mount cannot be bound")
	} else if err != nil {
		return -1, os.NewSyscallError("open_tree", err)
	}
	// Private, or what is mounted below it would appear on the host too.
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV, Propagation: unix.MS_PRIVATE}
	if !m.Writable {
		attr.Attr_set |= unix.MOUNT_ATTR_RDONLY
	}
	if m.NoExec {
		attr.Attr_set |= unix.MOUNT_ATTR_NOEXEC
	}
	if err := unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH|recursive, &attr); err != nil {
		return -1, errors.Join(os.NewSyscallError("mount_setattr", err), unix.Close(mount))
	}
	return mount, nil
}

// newTmpfs returns a detached mount for TypeTmpfs or TypeDev.
func (m Mount) newTmpfs() (int, error) {
	mode, size, attr := "1777", m.SizeBytes, unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NODEV
	if size == 0 {
		size = DefaultTmpfsBytes
	}
	if m.NoExec {
		attr |= unix.MOUNT_ATTR_NOEXEC
	}
	if m.Type == TypeDev {
		mode, attr = "0755", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NOEXEC
	}
	fs, err := unix.Fsopen("tmpfs", unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, os.NewSyscallError("fsopen", err)
	}
	defer func() { _ = unix.Close(fs) }()
	err = errors.Join(
		unix.FsconfigSetString(fs, "mode", mode),
		unix.FsconfigSetString(fs, "size", strconv.FormatInt(size, 10)),
		unix.FsconfigSetString(fs, "nr_inodes", strconv.FormatInt(inodesFor(size), 10)),
		unix.FsconfigCreate(fs))
	if err != nil {
		return -1, os.NewSyscallError("fsconfig", err)
	}
	mount, err := unix.Fsmount(fs, unix.FSMOUNT_CLOEXEC, attr)
	return mount, os.NewSyscallError("fsmount", err)
}
