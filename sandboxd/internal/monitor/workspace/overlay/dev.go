package overlay

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// mountDev mounts a /dev that belongs to the workspace's root, who cannot make devices.
func (b *builder) mountDev() error {
	dev := b.Scratch + "/dev"
	mountTmpfs := func(dir string, flags uintptr, mode string, bytes int64) error {
		options := fmt.Sprintf("mode=%s,size=%d,nr_inodes=%d,huge=never,uid=%d,gid=%[4]d", mode, bytes, bytes/4096+64, b.IDs.Host(0))
		return errors.Join(os.Mkdir(dir, 0o755), pathError("mount tmpfs", dir, unix.Mount("tmpfs", dir, "tmpfs", unix.MS_NOSUID|flags, options)))
	}
	if err := mountTmpfs(dev, unix.MS_NOEXEC, "0755", 64<<10); err != nil {
		return err
	}
	errs := []error{mountTmpfs(dev+"/shm", unix.MS_NODEV, "1777", b.Memory/2), os.Mkdir(dev+"/pts", 0o755)}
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
