package image

import (
	"archive/tar"
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/sandboxd/sandboxd/client/api"
)

// Export writes the image as a tar archive that imports to the same digest and attributes.
// After a failure, what has been written has no end marker.
func (h *Handle) Export(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, chunkBytes)
	x := exporter{to: tar.NewWriter(buffered), names: map[inode]string{}}
	side, err := h.Attributes()
	if side != nil {
		defer func() { _ = side.Close() }()
		x.original = newAttributeReader(side)
	}
	if err == nil {
		err = h.walk(".", x.add)
	}
	if err == nil {
		err = x.to.Close()
	}
	if err == nil {
		err = buffered.Flush()
	}
	if err != nil {
		return fmt.Errorf("export the image %s: %w", h.digest, err)
	}
	return nil
}

// walk visits an entry and then all below it, in the order of their names.
func (h *Handle) walk(name string, visit func(name string, f *os.File, info fs.FileInfo) error) error {
	f, err := h.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err == nil {
		err = visit(name, f, info)
	}
	if err == fs.SkipDir {
		return nil
	} else if err != nil || !info.IsDir() {
		return err
	}
	below, err := f.Readdirnames(0)
	slices.Sort(below)
	for i := 0; i < len(below) && err == nil; i++ {
		err = h.walk(path.Join(name, below[i]), visit)
	}
	return err
}

type exporter struct {
	to *tar.Writer
	// top, if set, is the directory of the archive that the tree goes into.
	top string
	// names holds the first name of each inode that has several.
	names map[inode]string
	// original, if set, has owners and modes to write in place of the tree's.
	original *attributeReader
}

// inode has the attributes too, since hard links in an archive cannot differ in them.
type inode struct {
	number uint64
	attributes
}

func (x exporter) attributes(name string, info fs.FileInfo) (attributes, error) {
	sealed := attributes{mode: int64(info.Mode().Perm())}
	if x.original == nil {
		return sealed, nil
	}
	a, found, err := x.original.take(name)
	if !found {
		return sealed, err
	}
	// No record may change the digest.
	if api.ImageMode(a.mode, info.IsDir()) != info.Mode().Perm() {
		a.mode = sealed.mode
	}
	return a, nil
}

func (x exporter) add(name string, f *os.File, info fs.FileInfo) (err error) {
	if isStandIn(name, info) {
		return nil
	}
	if name = path.Join(x.top, name); name == "." {
		return nil
	}
	a, err := x.attributes(name, info)
	if err != nil {
		return err
	}
	h := &tar.Header{Name: name, Uid: a.uid, Gid: a.gid, Mode: a.mode, ModTime: info.ModTime(), Format: tar.FormatGNU}
	stat := info.Sys().(*syscall.Stat_t)
	id := inode{stat.Ino, a}
	switch {
	case info.IsDir():
		h.Typeflag, h.Name = tar.TypeDir, h.Name+"/"
	case info.Mode().Type() == fs.ModeSymlink:
		h.Typeflag = tar.TypeSymlink
		if h.Linkname, err = Readlink(f); err != nil {
			return err
		}
	case x.names[id] != "":
		h.Typeflag, h.Linkname = tar.TypeLink, x.names[id]
	default:
		h.Typeflag, h.Size = tar.TypeReg, info.Size()
		if stat.Nlink > 1 {
			x.names[id] = h.Name
		}
	}
	if err := x.to.WriteHeader(h); err != nil || h.Size == 0 {
		return err
	}
	_, err = io.Copy(x.to, f)
	return err
}
