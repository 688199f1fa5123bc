package rootfs

import (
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
	f, err := os.OpenFile(dir, unix.O_PATH|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, fmt.Errorf("build a root of the image %s: %w", dir, err)
	}
	defer func() { _ = f.Close() }()
	return FromOpenImage(f)
}

// FromOpenImage is FromImage for a directory that is open, which the caller keeps.
func FromOpenImage(dir *os.File) (*Root, error) {
	root := Root{image: true}
	mount, err := Share(dir, true)
	if err == nil {
		stageImage := func() error {
			return pathError("bind", dir.Name(), unix.MoveMount(mount, "", unix.AT_FDCWD, staging, unix.MOVE_MOUNT_F_EMPTY_PATH))
		}
		err = root.build(stageImage, checkMountPoints, stageDev)
		_ = unix.Close(mount)
	}
	if err != nil {
		return nil, fmt.Errorf("build a root of the image %s: %w", dir.Name(), err)
	}
	return &root, nil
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
