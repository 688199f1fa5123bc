package imagesource

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// files holds the parts of a layout or of a saved image.
type files interface {
	open(name string) (io.ReadCloser, error)
}

type folder string

func (f folder) open(name string) (io.ReadCloser, error) {
	if !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%q is outside the folder", name)
	}
	name = filepath.Join(string(f), name)
	if info, err := os.Stat(name); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return os.Open(name)
}

// archive is a plain tar that is read in place.
type archive struct {
	file    io.ReaderAt
	members map[string]member
}

type member struct {
	offset, size int64
	// link is the member that this one stands for. Docker saves a repeated layer so.
	link string
}

func indexArchive(ctx context.Context, f io.ReaderAt, size int64) (*archive, error) {
	a := &archive{file: f, members: map[string]member{}}
	section := io.NewSectionReader(f, 0, size)
	r := tar.NewReader(section)
	var dataEnd int64
	for count := 0; ; count++ {
		header, err := r.Next()
		offset, _ := section.Seek(0, io.SeekCurrent) // cannot fail
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err != nil && count == 0:
			return nil, errors.New("it is empty, or not a tar (plain, gzip, zstd, xz or bzip2)")
		case errors.Is(err, io.EOF) && offset-dataEnd < blockSize:
			// The library takes this for the end, but it is a truncated tar.
			return nil, fmt.Errorf("the tar is cut short after %d entries: it has no end mark", count)
		case errors.Is(err, io.EOF):
			return a, nil
		case err != nil:
			return nil, fmt.Errorf("the tar is damaged after %d entries: %w", count, err)
		case count == maxEntries:
			return nil, fmt.Errorf("the tar has more than %d entries", maxEntries)
		case len(header.Name) > maxPathBytes || len(header.Linkname) > maxPathBytes:
			return nil, fmt.Errorf("%.60q has a path of more than %d bytes", header.Name, maxPathBytes)
		}
		name := path.Clean(header.Name)
		switch header.Typeflag {
		case tar.TypeReg:
			a.members[name] = member{offset: offset, size: header.Size}
		case tar.TypeLink:
			a.members[name] = member{link: path.Clean(header.Linkname)}
		case tar.TypeSymlink:
			a.members[name] = member{link: path.Join(path.Dir(name), header.Linkname)}
		}
		// A sparse file takes less room than its size, so its end is not known.
		if dataEnd = offset; header.Typeflag == tar.TypeReg && len(header.PAXRecords["GNU.sparse.major"]+header.PAXRecords["GNU.sparse.numblocks"]) == 0 {
			dataEnd += header.Size
		}
	}
}

func (a *archive) open(name string) (io.ReadCloser, error) {
	at := path.Clean(name)
	for range maxLinks {
		m, ok := a.members[at]
		if !ok {
			break
		}
		if m.link == "" {
			return io.NopCloser(io.NewSectionReader(a.file, m.offset, m.size)), nil
		}
		at = m.link
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
}
