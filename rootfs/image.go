package rootfs

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// MountPoints names the directories at the top of an image that boxes mount over.
func MountPoints() []string { return []string{"box", "dev", "proc", "tmp"} }

// FromImage builds a root of two mounts: the directory dir, read-only, nosuid and
// nodev, and the usual /dev. Each of MountPoints must be a real directory in dir, and
// dir must not change while the root is in use. Nothing is written to it.
func FromImage(dir string) (*Root, error) {
	root := Root{image: true}
	var err error
	onDisposableThread(func() {
		root.namespace, err = assemble(func() error { return stageImage(dir) }, checkMountPoints, stageDev)
	})
	if err != nil {
		return nil, fmt.Errorf("build a root of the image %s: %w", dir, err)
	}
	return &root, nil
}

func stageImage(dir string) error {
	f, err := os.OpenFile(dir, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	mount, err := Share(f, true)
	if err != nil {
		return err
	}
	err = unix.MoveMount(mount, "", unix.AT_FDCWD, staging, unix.MOVE_MOUNT_F_EMPTY_PATH)
	return errors.Join(pathError("bind", dir, err), unix.Close(mount))
}

// checkMountPoints keeps a link in the image from steering a mount, here or in a box.
func checkMountPoints() error {
	for _, name := range MountPoints() {
		var stat unix.Stat_t
		err := unix.Lstat(staging+"/"+name, &stat)
		if err == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			err = unix.ENOTDIR
		}
		if err != nil {
			return pathError("check the mount point", "/"+name, err)
		}
	}
	return nil
}

func stageDev() error {
	const dev = staging + "/dev"
	if err := unix.Mount("dev", dev, "tmpfs", unix.MS_NOSUID|unix.MS_NOEXEC, "mode=0755,size=64k"); err != nil {
		return pathError("mount tmpfs", "/dev", err)
	}
	if err := populateDev(dev); err != nil {
		return err
	}
	return pathError("make read-only", "/dev",
		unix.MountSetattr(unix.AT_FDCWD, dev, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}
