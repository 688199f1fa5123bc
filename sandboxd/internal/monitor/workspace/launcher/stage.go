package launcher

// #include "libraries.h"
import "C"

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/opencontainers/cgroups/fs2"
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

// stage makes outerRoot, and returns the directories of the libraries in it.
func stage() (libraryPath []string, err error) {
	if err := unix.Mount("stage", stageDir, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755"); err != nil {
		return nil, &os.PathError{Op: "mount tmpfs", Path: stageDir, Err: err}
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

// showCgroup makes a workspace's cgroup the whole of cgroup v2 for this process. libcontainer enables
// every controller in each cgroup on the way to its own, and must not do so outside the workspace's.
func showCgroup(dir string) error {
	if err := unix.Mount(dir, fs2.UnifiedMountpoint, "", unix.MS_BIND, ""); err != nil {
		return &os.PathError{Op: "bind", Path: dir, Err: err}
	}
	return nil
}
