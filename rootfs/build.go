package rootfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// staging is where the new root is put together, in a namespace of its own.
// Every host has the directory, and no listed path can lie below it.
const staging = "/dev"

// emptyFile is mounted over the files that are hidden.
const emptyFile = "/dev/.hidden"

// build makes r of the steps, on a thread of its own.
func (r *Root) build(steps ...func() error) (err error) {
	helper.OnDisposableThread(func() {
		if r.namespace, err = assemble(steps...); err == nil {
			if err = r.planBoxes(); err != nil {
				_ = r.Close()
			}
		}
	})
	return err
}

// assemble moves the calling thread to a new mount namespace, lets the steps
// stage a root there, and returns that namespace.
func assemble(steps ...func() error) (*os.File, error) {
	if err := unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_FS); err != nil {
		return nil, fmt.Errorf("make a mount namespace, which needs root with CAP_SYS_ADMIN: %w", err)
	}
	unix.Umask(0)
	namespace, err := os.Open("/proc/thread-self/ns/mnt")
	if err != nil {
		return nil, err
	}
	for _, step := range slices.Concat([]func() error{makePrivate}, steps, []func() error{enter}) {
		if err := step(); err != nil {
			return nil, errors.Join(err, namespace.Close())
		}
	}
	return namespace, nil
}

func makePrivate() error {
	return pathError("make private", "/", unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
}

func stage() error {
	return pathError("mount tmpfs", staging,
		unix.Mount("root", staging, "tmpfs", unix.MS_NOSUID, "mode=0755,size=256m"))
}

// populateDev fills dir as a /dev.
func populateDev(dir string) error {
	errs := []error{os.MkdirAll(dir+"/shm", 0o755)}
	// The numbers are fixed by the kernel's Documentation/admin-guide/devices.txt.
	for name, minor := range map[string]uint32{"null": 3, "zero": 5, "full": 7, "random": 8, "urandom": 9} {
		errs = append(errs, pathError("mknod", "/dev/"+name,
			unix.Mknod(dir+"/"+name, unix.S_IFCHR|0o666, int(unix.Mkdev(1, minor)))))
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		errs = append(errs, os.Symlink("/proc/self/fd"+target, dir+"/"+name))
	}
	return errors.Join(errs...)
}

// populate makes what does not come from the host.
func populate() error {
	errs := []error{populateDev(staging + "/dev")}
	for _, dir := range []string{WorkDir, ShortDir, "/etc", "/proc", "/tmp"} {
		errs = append(errs, os.MkdirAll(staging+dir, 0o755))
	}
	for name, text := range map[string]string{
		"passwd":        "root:x:0:0::/:/bin/false\n",
		"group":         "root:x:0:\n",
		"hosts":         "127.0.0.1 localhost " + Hostname + "\n::1 localhost\n",
		"nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
	} {
		errs = append(errs, os.WriteFile(staging+"/etc/"+name, []byte(text), 0o644))
	}
	return errors.Join(errs...)
}

func (p *plan) mountHost() error {
	for _, l := range p.links {
		name := staging + l.name
		_ = os.Remove(name) // a listed path replaces the stand-in of the same name
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.Symlink(l.target, name)); err != nil {
			return err
		}
	}
	for _, b := range p.binds {
		if err := b.stage(); err != nil {
			return err
		}
	}
	return nil
}

func (e entry) stage() error {
	list := listToCopy(e.path)
	for _, c := range list {
		if err := c.stage(); err != nil {
			return err
		}
	}
	if len(list) > 0 {
		return nil
	}
	if err := makeMountPoint(staging+e.path, e.dir, 0o755); err != nil {
		return err
	}
	return bindReadOnly(e.path, staging+e.path)
}

func (p *plan) mask() error {
	for _, m := range p.masks {
		var err error
		if m.dir {
			err = unix.Mount("hidden", staging+m.path, "tmpfs", unix.MS_RDONLY, "mode=0,size=4k")
		} else if err = makeMountPoint(staging+emptyFile, false, 0); err == nil {
			err = bindReadOnly(staging+emptyFile, staging+m.path)
		}
		if err != nil {
			return pathError("hide", m.path, err)
		}
	}
	return nil
}

// enter makes the staged tree the namespace's root and drops the host's.
func enter() error {
	err := unix.MountSetattr(unix.AT_FDCWD, staging, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
	if err != nil {
		return pathError("make read-only", "/", err)
	}
	if err := unix.Chdir(staging); err != nil {
		return pathError("chdir", staging, err)
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return pathError("pivot_root", staging, err)
	}
	return pathError("detach the host's root", "/", unix.Unmount(".", unix.MNT_DETACH))
}

func makeMountPoint(path string, dir bool, mode os.FileMode) error {
	if dir {
		return os.MkdirAll(path, mode)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, nil, mode)
}

// bindReadOnly covers the mounts below source too, which a remount would not.
func bindReadOnly(source, target string) error {
	if err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return pathError("bind", source, err)
	}
	attr := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV}
	return pathError("make read-only", source, unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &attr))
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &os.PathError{Op: op, Path: path, Err: err}
}
