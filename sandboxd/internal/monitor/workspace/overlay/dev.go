package overlay

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// mountDev mounts a read-only /dev, whose shm lies in the store.
func (b builder) mountDev() error {
	dev, shm := b.Scratch+"/dev", b.store+"/shm"
	if err := errors.Join(os.Mkdir(dev, 0o700), makeDir(shm, 0o1777, b.IDs.Host(0), b.IDs.Host(0))); err != nil {
		return err
	}
	if err := unix.Mount("dev", dev, "tmpfs", unix.MS_NOSUID|unix.MS_NOEXEC, "mode=0755,size=64k"); err != nil {
		return os.NewSyscallError("mount tmpfs", err)
	}
	errs := []error{os.Mkdir(dev+"/shm", 0o755), os.Mkdir(dev+"/pts", 0o755)}
	// The numbers are fixed by the kernel's Documentation/admin-guide/devices.txt.
	for name, number := range map[string][2]uint32{
		"null": {1, 3}, "zero": {1, 5}, "full": {1, 7}, "random": {1, 8}, "urandom": {1, 9}, "tty": {5, 0},
	} {
		errs = append(errs, pathError("mknod", name, unix.Mknod(dev+"/"+name, unix.S_IFCHR|0o666, int(unix.Mkdev(number[0], number[1])))))
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		errs = append(errs, os.Symlink(target, dev+"/"+name))
	}
	errs = append(errs,
		pathError("make read-only", dev, unix.MountSetattr(unix.AT_FDCWD, dev, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})),
		pathError("bind", shm, unix.Mount(shm, dev+"/shm", "", unix.MS_BIND, "")))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	target, err := openBeneath(b.Target, "/dev")
	if err != nil {
		return err
	}
	defer func() { _ = target.Close() }()
	return pathError("move_mount", dev, unix.MoveMount(unix.AT_FDCWD, dev, int(target.Fd()), "", unix.MOVE_MOUNT_T_EMPTY_PATH))
}
