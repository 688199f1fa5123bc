package isolate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/rootfs"
)

// CheckName says why name cannot be that of a file below /box, if it cannot.
func CheckName(name string) error {
	switch {
	case name == "":
		return errors.New("the name is empty")
	case name[0] == '/':
		return errors.New("the name must be relative, with no / in front")
	case strings.ContainsRune(name, 0):
		return errors.New("the name contains a NUL byte")
	case len(name) >= unix.PathMax:
		return fmt.Errorf("the name is longer than %d bytes", unix.PathMax-1)
	}
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case part == "." || part == "..":
			return fmt.Errorf("the name contains %q", part)
		case part == "":
			return errors.New("the name has a doubled or trailing /")
		case len(part) > unix.NAME_MAX:
			return fmt.Errorf("a part of the name is longer than %d bytes", unix.NAME_MAX)
		}
	}
	return nil
}

// place puts files in the box. Working by path is safe here and only here: no
// program has run yet, so there are no links.
func (b *Box) place(files []File) error {
	uid := int(b.user.uid)
	if err := unix.Fchown(b.dir, uid, uid); err != nil {
		return &os.PathError{Op: "chown", Path: rootfs.WorkDir, Err: err}
	}
	for _, f := range files {
		if err := b.placeFile(f, uid); err != nil {
			return fmt.Errorf("place %q in the box: %w", f.Name, err)
		}
	}
	return nil
}

func (b *Box) placeFile(f File, uid int) error {
	for i, c := range []byte(f.Name) {
		if c != '/' {
			continue
		}
		dir := f.Name[:i]
		err := unix.Mkdirat(b.dir, dir, 0o755)
		if err == nil {
			err = unix.Fchownat(b.dir, dir, uid, uid, unix.AT_SYMLINK_NOFOLLOW)
		}
		if err != nil && err != unix.EEXIST {
			return err
		}
	}
	if f.Shared != nil {
		return b.share(f)
	}
	fd, err := unix.Openat(b.dir, f.Name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if f.Executable {
		mode = 0o755
	}
	file := os.NewFile(uintptr(fd), f.Name)
	_, err = io.Copy(file, f.Content)
	return errors.Join(err, file.Chown(uid, uid), file.Chmod(mode), file.Close())
}

func (b *Box) share(f File) error {
	info, err := f.Shared.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		err = unix.Mkdirat(b.dir, f.Name, 0o755)
	case info.Mode().IsRegular():
		err = unix.Mknodat(b.dir, f.Name, unix.S_IFREG, 0)
		b.collectable += info.Size()
	default:
		err = errors.New("only a regular file or a directory can be shared")
	}
	if err != nil {
		return err
	}
	mount, err := rootfs.Share(f.Shared, f.Executable)
	if err != nil {
		return err
	}
	defer closeAll(mount)
	return b.send(encodeAttach(f.Name), mount)
}
