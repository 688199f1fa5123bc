package launcher

// #include "enter.h"
import "C"

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/sys/mountinfo"
	"github.com/opencontainers/cgroups"
	"golang.org/x/sys/unix"
)

// A launcher works in a tmpfs over /tmp of its own mount namespace.
const (
	stageDir   = "/tmp"
	scratchDir = stageDir + "/scratch"
	stateDir   = stageDir + "/state"
	// outerRoot is the container's root. It holds what init needs in order to start,
	// which no image can be trusted to have, and the workspace's root at InitRoot.
	outerRoot = stageDir + "/root"
)

func mountTmpfs(dir string) error {
	if err := unix.Mount("stage", dir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755"); err != nil {
		return &os.PathError{Op: "mount tmpfs", Path: dir, Err: err}
	}
	return nil
}

// stage makes outerRoot, and returns the directories of the libraries in it.
func stage() (libraryPath []string, err error) {
	if err := errors.Join(hideCgroups(), mountTmpfs(stageDir)); err != nil {
		return nil, err
	}
	errs := []error{os.Mkdir(scratchDir, 0o700)}
	for _, dir := range []string{InitRoot, "/dev", "/proc"} {
		errs = append(errs, os.MkdirAll(outerRoot+dir, 0o755))
	}
	for i := 0; ; i++ {
		name := C.sbw_library(C.int(i))
		if name == nil {
			return libraryPath, errors.Join(errs...)
		}
		library := C.GoString(name)
		libraryPath = append(libraryPath, filepath.Dir(library))
		errs = append(errs, stageLibrary(library))
	}
}

func stageLibrary(path string) error {
	target := outerRoot + path
	if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, nil, 0o644)); err != nil {
		return err
	}
	err := unix.Mount(path, target, "", unix.MS_BIND, "")
	if err == nil {
		err = unix.MountSetattr(unix.AT_FDCWD, target, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	}
	if err != nil {
		return &os.PathError{Op: "bind", Path: path, Err: err}
	}
	return nil
}

// hideCgroups keeps libcontainer from making cgroups, since the launcher is in the
// workspace's already. It cannot be told so, but it does without them for a rootless
// container that finds them read-only. So an empty directory covers each mount.
func hideCgroups() error {
	const usual = "/sys/fs/cgroup"
	// This remembers its first answer.
	cgroups.IsCgroup2UnifiedMode()
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	if err != nil {
		return fmt.Errorf("list mounts: %w", err)
	}
	var below []string
	for _, m := range mounts {
		if strings.HasPrefix(m.Mountpoint+"/", usual+"/") {
			below = append(below, m.Mountpoint)
		} else if err := cover(m.Mountpoint, nil); err != nil && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
	return cover(usual, below)
}

func cover(dir string, below []string) error {
	if err := mountTmpfs(dir); err != nil {
		return err
	}
	errs := []error{os.WriteFile(dir+"/cgroup.controllers", nil, 0o444)}
	for _, name := range below {
		errs = append(errs, os.MkdirAll(name, 0o755))
	}
	return errors.Join(append(errs, unix.MountSetattr(unix.AT_FDCWD, dir, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))...)
}
