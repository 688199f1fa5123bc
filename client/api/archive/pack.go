package archive

import (
	"archive/tar"
	"bufio"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// Pack writes the file, link or directory at path as a tar whose top entry is named
// TopName(path). It follows a link at path only if a slash comes after it. Devices,
// FIFOs and sockets are left out of a directory, and refused as path.
//
// Pack opens everything once before it writes, because a reply that has begun can no
// longer name a fault. After a later failure the archive lacks its end, so that Unpack
// refuses it.
func Pack(w io.Writer, path string, options ...Option) error {
	info, err := os.Lstat(path)
	if err != nil {
		return failed("read", path, err)
	}
	if isSpecial(info.Mode()) {
		return invalidf("%.300q is a device, FIFO or socket", path)
	}
	p := packer{options: newOptions(options)}
	if err := p.add(path, TopName(path), info); err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(w, 64<<10)
	p.out, p.buf = tar.NewWriter(buffered), make([]byte, 128<<10)
	if err := p.add(path, TopName(path), info); err != nil {
		return err
	}
	if err := p.out.Close(); err != nil {
		return err
	}
	return buffered.Flush()
}

func isSpecial(mode fs.FileMode) bool { return mode.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 }

type packer struct {
	options
	// out is nil in the first pass.
	out *tar.Writer
	buf []byte
}

func (p *packer) begin(header *tar.Header) error {
	if p.out == nil {
		return nil
	}
	return p.out.WriteHeader(header)
}

func (p *packer) add(path, name string, info fs.FileInfo) error {
	if parts, err := split(name); err != nil {
		return err
	} else if len(parts) > p.maxDepth {
		return tooLargef("%.300q is more than %d levels deep", path, p.maxDepth)
	}
	// Only PAX keeps fractions of a second, which make compares.
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
	switch {
	case isSpecial(info.Mode()):
		if p.out != nil {
			p.skipped(path)
		}
		return nil
	case info.IsDir():
		return p.addDir(path, header, info)
	case info.Mode().IsRegular():
		return p.addFile(path, header)
	}
	target, err := os.Readlink(path)
	if err != nil {
		return failed("read", path, err)
	}
	header.Typeflag, header.Linkname = tar.TypeSymlink, target
	return p.begin(header)
}

func (p *packer) addDir(path string, header *tar.Header, info fs.FileInfo) error {
	entries, err := os.ReadDir(path)
	if err != nil {
		return failed("read", path, err)
	}
	header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
	if info.Mode()&fs.ModeSticky != 0 {
		header.Mode |= 0o1000
	}
	if err := p.begin(header); err != nil {
		return err
	}
	for _, entry := range entries {
		// Join would resolve "link/.." by its text.
		child := strings.TrimSuffix(path, "/") + "/" + entry.Name()
		info, err := entry.Info()
		if err != nil {
			return failed("read", child, err)
		}
		if err := p.add(child, header.Name+entry.Name(), info); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) addFile(path string, header *tar.Header) error {
	// It may have become a FIFO since it was listed.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return failed("read", path, err)
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return failed("read", path, err)
	} else if !info.Mode().IsRegular() {
		return invalidf("%.300q was replaced during the copy", path)
	}
	header.Typeflag, header.Size = tar.TypeReg, info.Size()
	if err := p.begin(header); err != nil || p.out == nil {
		return err
	}
	n, err := io.CopyBuffer(p.out, io.LimitReader(f, header.Size), p.buf)
	if err == nil && n < header.Size {
		return invalidf("%.300q shrank during the copy", path)
	}
	return err
}
