package imagesource

import (
	"archive/tar"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

func openRootFolder(ctx context.Context, path string, opts Options) (*Source, error) {
	if err := opts.refuseChoice(); err != nil {
		return nil, err
	}
	root, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	r, stop := produceTar(ctx, func(w *tar.Writer) error {
		p := packer{root: root, w: w, linked: map[fileID]string{}}
		return filepath.WalkDir(root, p.visit)
	})
	return &Source{Reader: r, Kind: "a root folder", closer: stop}, nil
}

type fileID struct {
	major, minor uint32
	inode        uint64
}

// packer writes a folder as a tar.
type packer struct {
	root string
	w    *tar.Writer
	// linked has the first name of each file that has several.
	linked map[fileID]string
}

func (p packer) visit(path string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	name, err := filepath.Rel(p.root, path)
	if err != nil || name == "." {
		return err
	}
	var stat unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, unix.STATX_BASIC_STATS, &stat); err != nil {
		return &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	// Unlike the device number, this also shows a bind mount.
	mounted := stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
	header := attributes{uid: int(stat.Uid), gid: int(stat.Gid), mode: int64(stat.Mode), mtime: stat.Mtime.Sec}.header(name)
	switch kind := stat.Mode & unix.S_IFMT; {
	case kind == unix.S_IFDIR:
		header.Typeflag = tar.TypeDir
		if err := p.w.WriteHeader(header); err != nil || !mounted {
			return err
		}
		return fs.SkipDir
	case kind == unix.S_IFLNK:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(path); err != nil {
			return err
		}
		return p.w.WriteHeader(header)
	case kind != unix.S_IFREG || mounted || entry.IsDir():
		return nil
	}
	if id := (fileID{stat.Dev_major, stat.Dev_minor, stat.Ino}); stat.Nlink > 1 {
		if first, ok := p.linked[id]; ok {
			header.Typeflag, header.Linkname = tar.TypeLink, first
			return p.w.WriteHeader(header)
		}
		p.linked[id] = name
	}
	header.Typeflag, header.Size = tar.TypeReg, int64(stat.Size)
	return p.copy(path, header)
}

func (p packer) copy(path string, header *tar.Header) error {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := p.w.WriteHeader(header); err != nil {
		return err
	}
	n, err := io.Copy(p.w, f)
	if err == nil && n != header.Size {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("copy the %d bytes of %s: %w", header.Size, path, err)
	}
	return nil
}
