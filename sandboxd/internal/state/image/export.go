package image

import (
	"archive/tar"
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Export writes an image as a tar archive that imports to the same digest.
func (s *Store) Export(ref string, w io.Writer) error {
	h, err := s.Acquire(ref)
	if err != nil {
		return err
	}
	defer h.Release()
	return h.Export(w)
}

// Export is Store.Export for an image that is held. After a failure, what has been
// written has no end marker.
func (h *Handle) Export(w io.Writer) error {
	buffered := bufio.NewWriterSize(w, chunkBytes)
	x := exporter{dir: h.Dir(), to: tar.NewWriter(buffered), names: map[uint64]string{}}
	// WalkDir follows no link and, unlike an fs.FS, takes names that are not UTF-8.
	err := filepath.WalkDir(x.dir, x.add)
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

type exporter struct {
	dir string
	to  *tar.Writer
	// names holds the first name of each inode that has several.
	names map[uint64]string
}

func (x exporter) add(path string, d fs.DirEntry, err error) error {
	if err != nil || path == x.dir {
		return err
	}
	info, err := d.Info()
	if err != nil {
		return err
	}
	h := &tar.Header{Name: path[len(x.dir)+1:], Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatGNU}
	stat := info.Sys().(*syscall.Stat_t)
	switch {
	case d.IsDir():
		h.Typeflag, h.Name = tar.TypeDir, h.Name+"/"
	case d.Type() == fs.ModeSymlink:
		h.Typeflag = tar.TypeSymlink
		if h.Linkname, err = os.Readlink(path); err != nil {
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
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	_, err = io.Copy(x.to, f)
	return err
}
