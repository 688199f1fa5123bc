package disk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// MaxDepth is how deep the directories of a workspace may nest if they are to be copied.
const MaxDepth = 1000

// ErrTooDeep says that MaxDepth was exceeded.
const ErrTooDeep = unix.ELOOP

const (
	// linksSuffix names the directory, beside the copy, through which hard links are made.
	linksSuffix = ".links"
	// chunkBytes is copied between two looks at the context.
	chunkBytes = 16 << 20
)

// copier copies a tree that its owner may be changing. It works by descriptor, follows
// no link and opens nothing but directories and regular files.
type copier struct {
	ctx   context.Context
	owner func(uint32) uint32
	// moreMode is added to that of every entry.
	moreMode uint32
	// links has a name, the source's inode number, for each file that has several.
	links int
	// left counts down entries, so that a tree that keeps growing ends the copy.
	left int
	// inherits says that a new entry may get a list from a higher layer's directory.
	inherits bool
}

// CopyTree copies the directory from, giving each ID to owner to change. If to exists, the copy
// goes under it as a lower layer of an overlay does.
func CopyTree(ctx context.Context, fromDir int, from string, toDir int, to string, owner func(uint32) uint32, maxEntries int) error {
	c := copier{ctx: ctx, owner: owner, left: maxEntries}
	return c.tree(fromDir, from, toDir, to)
}

func (c *copier) tree(fromDir int, from string, toDir int, to string) error {
	if err := unix.Mkdirat(toDir, to+linksSuffix, 0o700); err != nil {
		return pathError("mkdir", to+linksSuffix, err)
	}
	links, err := openDir(toDir, to+linksSuffix)
	if err != nil {
		return err
	}
	defer func() { _ = links.Close() }()
	c.links = int(links.Fd())
	if err := c.entry(fromDir, from, toDir, to, 0); err != nil {
		return err
	}
	names, err := links.Readdirnames(-1)
	for _, name := range names {
		err = errors.Join(err, unix.Unlinkat(c.links, name, 0))
	}
	return errors.Join(err, unix.Unlinkat(toDir, to+linksSuffix, unix.AT_REMOVEDIR))
}

func openDir(parent int, name string) (*os.File, error) {
	fd, err := unix.Openat(parent, name, unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, pathError("open", name, err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

func (c *copier) entry(fromDir int, from string, toDir int, to string, depth int) error {
	if c.left--; c.left < 0 {
		return fmt.Errorf("too many files: %w", ErrNoRoom)
	} else if err := c.ctx.Err(); err != nil {
		return err
	}
	// This pins the file, whatever happens to its name.
	source, err := unix.Openat(fromDir, from, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err == unix.ENOENT {
		return nil
	} else if err != nil {
		return os.NewSyscallError("open", err)
	}
	defer func() { _ = unix.Close(source) }()
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil {
		return os.NewSyscallError("stat", err)
	}
	kind := stat.Mode & unix.S_IFMT
	if taken, err := c.under(source, kind, toDir, to, depth); taken || err != nil {
		return err
	}
	if kind == unix.S_IFCHR && stat.Rdev == 0 {
		if err := unix.Setxattr(pathAt(toDir, "."), originAttribute, nil, 0); err != nil {
			return os.NewSyscallError("setxattr", err)
		}
	}
	shared, inode := kind != unix.S_IFDIR && stat.Nlink > 1, strconv.FormatUint(stat.Ino, 10)
	if shared {
		if err := unix.Linkat(c.links, inode, toDir, to, 0); err != unix.ENOENT {
			return os.NewSyscallError("link", err)
		}
	}
	switch {
	case kind == unix.S_IFDIR:
		if err = os.NewSyscallError("mkdir", unix.Mkdirat(toDir, to, 0o700)); err == nil {
			err = c.dir(source, toDir, to, depth)
		}
	case kind == unix.S_IFREG:
		err = c.file(source, toDir, to, stat.Size)
	case kind == unix.S_IFLNK:
		err = copyLink(source, toDir, to)
	case kind == unix.S_IFBLK, kind == unix.S_IFCHR && stat.Rdev != 0:
		return nil // a device; what has the number 0 is a whiteout
	default:
		err = os.NewSyscallError("mknod", unix.Mknodat(toDir, to, kind, 0))
	}
	if err == nil && shared {
		err = os.NewSyscallError("link", unix.Linkat(toDir, to, c.links, inode, 0))
	}
	if err == nil && c.inherits && kind != unix.S_IFLNK {
		// These fail if there is none.
		_, _ = unix.Removexattr(pathAt(toDir, to), accessList), unix.Removexattr(pathAt(toDir, to), defaultList)
	}
	if err == nil {
		err = c.describe(toDir, to, &stat)
	}
	if err == nil && (kind == unix.S_IFDIR || kind == unix.S_IFREG) {
		err = copyAttributes(source, toDir, to)
	}
	return err
}

// under deals with a name that is taken, by a higher layer or because it was listed twice.
func (c *copier) under(source int, kind uint32, toDir int, to string, depth int) (taken bool, err error) {
	var above unix.Stat_t
	if err := unix.Fstatat(toDir, to, &above, unix.AT_SYMLINK_NOFOLLOW); err == unix.ENOENT {
		return false, nil
	} else if err != nil {
		return false, os.NewSyscallError("stat", err)
	}
	target := pathAt(toDir, to)
	if above.Mode&unix.S_IFMT != unix.S_IFDIR || isOpaque(target) {
		return true, nil
	}
	if kind == unix.S_IFDIR {
		size, _ := unix.Getxattr(target, defaultList, nil)
		c.inherits = c.inherits || size > 0
		err = c.dir(source, toDir, to, depth)
	} else {
		// What is no directory hid all that lies below it.
		err = os.NewSyscallError("setxattr", unix.Setxattr(target, opaqueAttribute, []byte("y"), 0))
	}
	return true, errors.Join(err, os.NewSyscallError("set times", unix.UtimesNanoAt(toDir, to, []unix.Timespec{above.Atim, above.Mtim}, 0)))
}

// describe gives the copy, which only we can reach, its owner, mode and times.
func (c *copier) describe(dir int, name string, stat *unix.Stat_t) error {
	err := unix.Fchownat(dir, name, int(c.owner(stat.Uid)), int(c.owner(stat.Gid)), unix.AT_SYMLINK_NOFOLLOW)
	if err == nil && stat.Mode&unix.S_IFMT != unix.S_IFLNK {
		err = unix.Fchmodat(dir, name, stat.Mode&0o7777|c.moreMode, 0)
	}
	if err == nil {
		err = unix.UtimesNanoAt(dir, name, []unix.Timespec{stat.Atim, stat.Mtim}, unix.AT_SYMLINK_NOFOLLOW)
	}
	return os.NewSyscallError("set attributes", err)
}

func (c *copier) dir(source, toDir int, to string, depth int) error {
	// A layer's own two levels do not count.
	if depth > MaxDepth+1 {
		return fmt.Errorf("directories nest more than %d deep: %w", MaxDepth, ErrTooDeep)
	}
	from, err := openDir(source, ".")
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	target, err := openDir(toDir, to)
	if err != nil {
		return err
	}
	defer func() { _ = target.Close() }()
	for {
		names, err := from.Readdirnames(256)
		if err == io.EOF || errors.Is(err, unix.ENOENT) {
			break
		} else if err != nil {
			return err
		}
		for _, name := range names {
			if err := c.entry(source, name, int(target.Fd()), name, depth+1); err != nil {
				return err
			}
		}
	}
	if isOpaque(procPath(from)) {
		return os.NewSyscallError("setxattr", unix.Fsetxattr(int(target.Fd()), opaqueAttribute, []byte("y"), 0))
	}
	return nil
}

func copyLink(source, toDir int, to string) error {
	var target [unix.PathMax]byte
	n, err := unix.Readlinkat(source, "", target[:])
	if err != nil {
		return os.NewSyscallError("readlink", err)
	}
	return os.NewSyscallError("symlink", unix.Symlinkat(string(target[:n]), toDir, to))
}

func (c *copier) file(source, toDir int, to string, size int64) error {
	out, err := unix.Openat(toDir, to, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return os.NewSyscallError("create", err)
	}
	defer func() { _ = unix.Close(out) }()
	if size == 0 {
		return nil
	}
	in, err := unix.Open("/proc/self/fd/"+strconv.Itoa(source), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("open", err)
	}
	defer func() { _ = unix.Close(in) }()
	return copyData(c.ctx, in, out, size)
}

// copyData leaves holes as they are, or a sparse file would not fit.
func copyData(ctx context.Context, in, out int, size int64) (err error) {
	for at := int64(0); at < size; {
		if err := ctx.Err(); err != nil {
			return err
		}
		if at, err = copyExtent(in, out, at, size); err == unix.ENXIO {
			break // no data is left
		} else if err != nil {
			return os.NewSyscallError("copy", err)
		}
	}
	return os.NewSyscallError("truncate", unix.Ftruncate(out, size))
}

// copyExtent copies the first run of data between from and size, and returns its end.
func copyExtent(in, out int, from, size int64) (int64, error) {
	at, err := unix.Seek(in, from, unix.SEEK_DATA)
	if err != nil {
		return 0, err
	}
	end, err := unix.Seek(in, at, unix.SEEK_HOLE)
	if err != nil {
		return 0, err
	}
	if _, err := unix.Seek(out, at, io.SeekStart); err != nil {
		return 0, err
	}
	// The extent is empty if a hole was punched between the two questions.
	end = min(max(end, at+1), size, at+chunkBytes)
	for at < end {
		if n, err := unix.Sendfile(out, in, &at, int(end-at)); err != nil && err != unix.EINTR {
			return 0, err
		} else if n == 0 {
			return 0, unix.ENXIO
		}
	}
	return end, nil
}
