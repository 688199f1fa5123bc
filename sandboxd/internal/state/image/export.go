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
)

// Export writes the image as a tar archive that imports to the same digest. After a
// failure, what has been written has no end marker.
func (h *Handle) Export(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, chunkBytes)
	x := exporter{to: tar.NewWriter(buffered), names: map[uint64]string{}}
	err := h.walk(".", x.add)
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
	names map[uint64]string
}

func (x exporter) add(name string, f *os.File, info fs.FileInfo) (err error) {
	if isStandIn(name, info) {
		return nil
	}
	if name = path.Join(x.top, name); name == "." {
		return nil
	}
	h := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatGNU}
	stat := info.Sys().(*syscall.Stat_t)
	switch {
	case info.IsDir():
		h.Typeflag, h.Name = tar.TypeDir, h.Name+"/"
	case info.Mode().Type() == fs.ModeSymlink:
		h.Typeflag = tar.TypeSymlink
		if h.Linkname, err = Readlink(f); err != nil {
			return err
		}
	case x.names[stat.Ino] != "":
		h.Typeflag, h.Linkname = tar.TypeLink, x.names[stat.Ino]
	default:
		h.Typeflag, h.Size = tar.TypeReg, info.Size()
		if stat.Nlink > 1 {
			x.names[stat.Ino] = h.Name
		}
	}
	if err := x.to.WriteHeader(h); err != nil || h.Size == 0 {
		return err
	}
	_, err = io.Copy(x.to, f)
	return err
}
