package isolate

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/rootfs"
)

// Place does the slow part of Run ahead of it. The user, or if that is nil one that is
// leased for this box, then takes the place of Spec.User.
func (b *Box) Place(user *User, files []File) error {
	if b.used || b.user != nil || b.kind.Root.Assembled() {
		return errors.New("files can be placed once, before the run, and not in an assembled root")
	}
	if err := checkFiles(files); err != nil {
		return err
	}
	return b.place(user, files)
}

func (b *Box) assign(user *User) (err error) {
	if b.user != nil {
		return nil
	}
	if user == nil {
		if user, err = b.pool.cfg.UIDs.Lease(); err != nil {
			return err
		}
		defer user.Release()
	}
	if err := user.enterBox(); err != nil {
		return err
	}
	b.user = user
	return b.kind.Root.NameUser(b.dir, user.uid)
}

// place puts files in the box. Working by path is safe here and only here: no
// program has run yet, so there are no links.
func (b *Box) place(user *User, files []File) error {
	if err := b.assign(user); err != nil || b.kind.Root.Assembled() {
		return err
	}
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
