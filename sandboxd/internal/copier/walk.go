package copier

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api/archive"
)

// walker packs a tree that is in use, in one pass, with its owners and modes.
type walker struct {
	buffered *bufio.Writer
	out      *tar.Writer
	// listing is told the owner, mode and name of each entry.
	listing io.Writer
	caller  uint32
	// linked has the first name of each file that has several.
	linked map[fileID]string
	buffer []byte
}

// fileID has the time of the last change, because a number is used again once its file is gone.
type fileID struct {
	device, inode uint64
	changed       unix.Timespec
}

func newWalker(out, listing io.Writer) *walker {
	buffered := bufio.NewWriterSize(out, 64<<10)
	return &walker{
		buffered: buffered, out: tar.NewWriter(buffered), listing: listing,
		caller: uint32(os.Geteuid()), linked: map[fileID]string{}, buffer: make([]byte, 128<<10),
	}
}

// pack ends the archive only if fill succeeds, so that a part cannot pass for the whole.
func (w *walker) pack(root string, fill func(top *directory) error) error {
	f, stat, err := open(unix.AT_FDCWD, root, unix.O_DIRECTORY)
	if err != nil {
		return unreadable(root, err)
	}
	defer func() { _ = f.Close() }()
	if err := fill(&directory{file: f, stat: stat, path: "/"}); err != nil {
		return err
	}
	if err := w.out.Close(); err != nil {
		return err
	}
	return w.buffered.Flush()
}

// add writes the entry name of dir under the name as. With empty, a directory goes without its entries.
func (w *walker) add(dir *directory, name, as string, empty bool) error {
	var stat unix.Stat_t
	if err := unix.Fstatat(dir.fd(), name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return w.excuse(dir.path+name, dir.stat.Uid, err) // Only the directory can forbid this.
	}
	if dir.depth >= archive.DefaultMaxDepth {
		return fmt.Errorf("%w: %.300q is more than %d levels deep", archive.ErrTooLarge, dir.path+name, archive.DefaultMaxDepth)
	}
	switch kind := stat.Mode & unix.S_IFMT; {
	case kind == unix.S_IFLNK:
		return w.addSymlink(dir, name, as, &stat)
	case kind == unix.S_IFDIR && empty:
		return w.write(header(tar.TypeDir, as+"/", &stat))
	case kind != unix.S_IFDIR && kind != unix.S_IFREG:
		return nil
	}
	f, opened, err := open(dir.fd(), name, unix.O_RDONLY)
	if err != nil {
		return w.excuse(dir.path+name, stat.Uid, err)
	}
	defer func() { _ = f.Close() }()
	// It may have been replaced since.
	switch opened.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		return w.addDirectory(&directory{file: f, stat: opened, path: dir.path + name + "/", depth: dir.depth + 1}, as+"/")
	case unix.S_IFREG:
		return w.addFile(f, dir.path+name, as, &opened)
	}
	return nil
}

// excuse returns nil if an entry that cannot be read is to be left out.
func (w *walker) excuse(path string, owner uint32, err error) error {
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ESTALE):
		return nil
	case errors.Is(err, unix.ELOOP), errors.Is(err, unix.ENXIO): // A link or a socket has taken its place.
		return nil
	case errors.Is(err, fs.ErrPermission) && owner != w.caller:
		return nil
	}
	return unreadable(path, err)
}

func (w *walker) addDirectory(dir *directory, as string) error {
	if err := w.write(header(tar.TypeDir, as, &dir.stat)); err != nil || dir.isVirtual() {
		return err
	}
	return dir.each(func(name string) error { return w.add(dir, name, as+name, false) })
}

func (w *walker) addSymlink(dir *directory, name, as string, stat *unix.Stat_t) error {
	n, err := unix.Readlinkat(dir.fd(), name, w.buffer)
	if errors.Is(err, unix.EINVAL) { // It is no longer a link.
		return nil
	} else if err != nil {
		return w.excuse(dir.path+name, stat.Uid, err)
	}
	h := header(tar.TypeSymlink, as, stat)
	h.Linkname = string(w.buffer[:n])
	return w.write(h)
}

// addFile writes as many bytes as the file had when it was opened, with zeros for those it loses.
func (w *walker) addFile(f *os.File, path, as string, stat *unix.Stat_t) error {
	h := header(tar.TypeReg, as, stat)
	if stat.Nlink > 1 {
		id := fileID{stat.Dev, stat.Ino, stat.Ctim}
		if first, ok := w.linked[id]; ok {
			h.Typeflag, h.Linkname = tar.TypeLink, first
			return w.write(h)
		}
		w.linked[id] = as
	}
	h.Size = stat.Size
	if err := w.write(h); err != nil {
		return err
	}
	for done := int64(0); done < h.Size; {
		chunk := w.buffer[:min(h.Size-done, int64(len(w.buffer)))]
		n, err := f.ReadAt(chunk, done)
		if err != nil && err != io.EOF {
			return unreadable(path, errors.Unwrap(err))
		}
		clear(chunk[n:])
		if _, err := w.out.Write(chunk); err != nil {
			return err
		}
		done += int64(len(chunk))
	}
	return nil
}

func (w *walker) write(h *tar.Header) error {
	if _, err := fmt.Fprintf(w.listing, "%d %d %o %s\x00", h.Uid, h.Gid, h.Mode, h.Name); err != nil {
		return err
	}
	return w.out.WriteHeader(h)
}

func header(kind byte, name string, stat *unix.Stat_t) *tar.Header {
	// Only PAX keeps fractions of a second, which make compares.
	return &tar.Header{
		Typeflag: kind, Name: name, Uid: int(stat.Uid), Gid: int(stat.Gid), Mode: int64(stat.Mode & 0o7777),
		ModTime: time.Unix(stat.Mtim.Unix()), Format: tar.FormatPAX,
	}
}

func unreadable(path string, err error) error { return fmt.Errorf("read %.300q: %w", path, err) }
