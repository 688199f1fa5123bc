package rootfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// User is the name of every box's UID and GID.
const User = "sandbox"

// maxAccountBytes bounds what is copied for each box.
const maxAccountBytes = 64 << 10

// accountFile is /etc/passwd or /etc/group. A box mounts a file of its own over it, which
// is filled once the UID is known: entry, then the rest that the root had there.
type accountFile struct{ path, entry, rest string }

// planBoxes runs inside the finished root. It leaves alone an account file that is missing,
// private or large, or lies behind a link, which could steer the mount.
func (r *Root) planBoxes() error {
	r.steps = BoxSteps()
	for path, entry := range map[string]string{"/etc/passwd": "%s:x:%d:%[2]d::" + WorkDir + ":/bin/sh\n", "/etc/group": "%s:x:%d:\n"} {
		e, err := resolve(path)
		info, statErr := os.Lstat(path)
		if err != nil || statErr != nil || e.path != path || info.Mode()&(fs.ModeType|0o004) != 0o004 || info.Size() > maxAccountBytes {
			continue
		}
		rest, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		// After the tmpfs is mounted, and before its top is covered.
		own := WorkDir + "/" + filepath.Base(path)
		r.steps = slices.Insert(r.steps, 1, Step{Target: own, Flags: unix.S_IFREG | 0o644}, Step{Source: own, Target: path, Flags: unix.MS_BIND})
		r.accounts = append(r.accounts, accountFile{path, entry, string(rest)})
	}
	return nil
}

// NameUser calls id User in the box whose WorkDir is open as dir. No program may have run there.
func (r *Root) NameUser(dir int, id uint32) error {
	for _, a := range r.accounts {
		fd, err := unix.Openat(dir, ".."+a.path, unix.O_WRONLY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err == nil {
			_, err = unix.Write(fd, fmt.Appendf(nil, a.entry+"%s", User, id, a.rest))
			err = errors.Join(err, unix.Close(fd))
		}
		// If the host's whole /etc is listed, replacing the file there takes the box's mount away.
		if err != nil && err != unix.EROFS {
			return pathError("write", a.path, err)
		}
	}
	return nil
}
