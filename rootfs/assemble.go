package rootfs

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// Assemble builds a read-only root with exactly these mounts, for one run: its
// boxes add only proc, and share each tmpfs. No path of the caller's is resolved
// on the host, so the mounts may come from an unprivileged user.
func Assemble(mounts []Mount) (*Root, error) { return AssembleFrom(nil, mounts) }

// AssembleFrom is Assemble for sources that were all opened in another mount namespace,
// such as /proc/PID/ns/mnt. They bring that namespace's mounts and restrictions along.
// Nil stands for this process's own.
func AssembleFrom(namespace *os.File, mounts []Mount) (*Root, error) {
	root, err := assembleMounts(namespace, mounts)
	if err != nil {
		return nil, fmt.Errorf("assemble a root: %w", err)
	}
	return root, nil
}

func assembleMounts(namespace *os.File, mounts []Mount) (*Root, error) {
	mounts, err := sortMounts(mounts)
	if err != nil {
		return nil, err
	}
	a := assembly{own: map[uint64]bool{}}
	defer a.close()
	var root Root
	for _, m := range mounts {
		p := part{Mount: m, fd: -1}
		switch m.Type {
		case "":
		case TypeProc:
			root.steps = append(root.steps, procStep(m.Target))
		default:
			p.fd, err = m.newTmpfs()
		}
		if err != nil {
			return nil, fmt.Errorf("mount %q: %w", m.Target, err)
		}
		a.parts = append(a.parts, p)
	}
	if helper.OnDisposableThread(func() { err = a.cloneSources(namespace) }); err != nil {
		return nil, err
	}
	helper.OnDisposableThread(func() {
		root.namespace, err = assemble(stage, root.makeNull, a.attachAll, a.sealDev)
	})
	if err != nil {
		_ = root.null.Close() // it may not be open yet
		return nil, err
	}
	return &root, nil
}

// makeNull opens a null device that has no name, as the root may have no /dev.
func (r *Root) makeNull() (err error) {
	const name = staging + "/null"
	if err := unix.Mknod(name, unix.S_IFCHR|0o666, int(unix.Mkdev(1, 3))); err != nil {
		return pathError("mknod", "/dev/null", err)
	}
	if r.null, err = os.OpenFile(name, os.O_RDWR, 0); err != nil {
		return err
	}
	return os.Remove(name)
}

// part is a Mount and its detached mount, which proc lacks.
type part struct {
	Mount
	fd int
}

type assembly struct {
	parts []part
	// own holds the device numbers of the file systems made for this root.
	own map[uint64]bool
}

func (a *assembly) close() {
	for _, p := range a.parts {
		if p.fd >= 0 {
			_ = unix.Close(p.fd)
		}
	}
}

// cloneSources moves the calling thread to the sources' namespace, because the kernel
// clones only mounts of the current one. Its owner may be hostile, so no path is opened there.
func (a *assembly) cloneSources(namespace *os.File) error {
	self, err := os.Open("/proc/thread-self")
	if err != nil {
		return err
	}
	defer func() { _ = self.Close() }()
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return os.NewSyscallError("unshare", err)
	}
	if namespace != nil {
		if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNS); err != nil {
			return fmt.Errorf("enter the sources' mount namespace: %w", err)
		}
	}
	for i := range a.parts {
		if p := &a.parts[i]; p.Source != nil {
			if p.fd, err = p.cloneSource(self); err != nil {
				return fmt.Errorf("mount %q: %w", p.Target, err)
			}
		}
	}
	return nil
}

func (a *assembly) attachAll() error {
	var top unix.Stat_t
	if err := unix.Stat(staging, &top); err != nil {
		return pathError("stat", "/", err)
	}
	a.own[top.Dev] = true
	for _, p := range a.parts {
		if err := a.attach(p); err != nil {
			return fmt.Errorf("mount %q: %w", p.Target, err)
		}
	}
	return nil
}

func (a *assembly) attach(p part) error {
	stat := unix.Stat_t{Mode: unix.S_IFDIR}
	if p.fd >= 0 {
		if err := unix.Fstat(p.fd, &stat); err != nil {
			return os.NewSyscallError("fstat", err)
		}
	}
	point, err := a.reach(p.Target, stat.Mode&unix.S_IFMT == unix.S_IFDIR)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(point) }()
	if p.Type == TypeProc {
		return nil
	}
	if err := unix.MoveMount(p.fd, "", point, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH); err != nil {
		return os.NewSyscallError("move_mount", err)
	}
	if p.Source == nil {
		a.own[stat.Dev] = true
	}
	if p.Type != TypeDev {
		return nil
	}
	if err := unix.Fchdir(p.fd); err != nil {
		return os.NewSyscallError("fchdir", err)
	}
	return populateDev(".")
}

// reach opens a mount point, one name at a time.
func (a *assembly) reach(target string, dir bool) (int, error) {
	at, err := unix.Open(staging, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, pathError("open", "/", err)
	}
	names := strings.Split(target[1:], "/")
	for i, name := range names {
		next, err := a.descend(at, name, dir || i < len(names)-1)
		_ = unix.Close(at)
		switch err {
		case nil:
			at = next
			continue
		case unix.ENOENT:
			err = fmt.Errorf("%w, and none is made inside another mount's source", err)
		case unix.ELOOP:
			err = errors.New("it is a symbolic link")
		}
		return -1, fmt.Errorf("mount point %q: %w", "/"+strings.Join(names[:i+1], "/"), err)
	}
	return at, nil
}

// descend opens name in the directory at, making it if that directory is ours.
func (a *assembly) descend(at int, name string, dir bool) (int, error) {
	var stat unix.Stat_t
	err := unix.Fstat(at, &stat)
	if err == nil && a.own[stat.Dev] {
		if dir {
			err = unix.Mkdirat(at, name, 0o755)
		} else {
			err = unix.Mknodat(at, name, unix.S_IFREG, 0)
		}
	}
	if err != nil && err != unix.EEXIST {
		return -1, err
	}
	fd, err := unix.Openat2(at, name, &unix.OpenHow{
		Flags:   unix.O_PATH | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	})
	if err != nil {
		return -1, err
	}
	switch err = unix.Fstat(fd, &stat); {
	case err != nil:
	case dir == (stat.Mode&unix.S_IFMT == unix.S_IFDIR):
		return fd, nil
	case dir:
		err = unix.ENOTDIR
	default:
		err = unix.EISDIR
	}
	_ = unix.Close(fd)
	return -1, err
}

// sealDev comes last, when the mount points in /dev have been made.
func (a *assembly) sealDev() error {
	for _, p := range a.parts {
		if p.Type != TypeDev {
			continue
		}
		if err := unix.MountSetattr(p.fd, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return pathError("make read-only", p.Target, err)
		}
	}
	return nil
}
