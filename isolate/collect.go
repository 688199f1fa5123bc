package isolate

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// Open opens a regular file that the run left in /box. It follows no link.
// Sparse files and hard links can claim any size, so all the files opened may
// together be no larger than what the box could hold.
func (b *Box) Open(name string) (*os.File, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	fd, err := b.openBeneath(name, 0)
	if err != nil {
		return nil, err
	}
	var stat unix.Stat_t
	switch err = unix.Fstat(fd, &stat); {
	case err != nil:
		err = &os.PathError{Op: "stat", Path: name, Err: err}
	case stat.Mode&unix.S_IFMT != unix.S_IFREG:
		err = &FileError{Reason: "not a regular file"}
	case stat.Size > b.collectable:
		err = &FileError{Reason: fmt.Sprintf("its %d bytes are more than the disk limit allows", stat.Size), TooLarge: true}
	default:
		b.collectable -= stat.Size
		return os.NewFile(uintptr(fd), name), nil
	}
	closeAll(fd)
	return nil, err
}

// List returns the sorted names, relative to /box, of the regular files at any
// depth below dir, which may be ".". Past limit entries of any kind, it refuses.
func (b *Box) List(dir string, limit int) ([]string, error) {
	if err := CheckName(dir); err != nil && dir != "." {
		return nil, err
	}
	var names []string
	seen := 0
	for pending := []string{dir}; len(pending) > 0; pending = pending[1:] {
		fd, err := b.openBeneath(pending[0], unix.O_DIRECTORY)
		if err != nil {
			return nil, err
		}
		file := os.NewFile(uintptr(fd), pending[0])
		entries, err := file.ReadDir(limit - seen + 1)
		_ = file.Close()
		if err != nil && err != io.EOF {
			return nil, err
		}
		if seen += len(entries); seen > limit {
			return nil, &FileError{Reason: fmt.Sprintf("it has more than %d entries", limit)}
		}
		for _, entry := range entries {
			if name := path.Join(pending[0], entry.Name()); len(name) >= unix.PathMax {
				return nil, &FileError{Reason: "a name is too long"}
			} else if entry.IsDir() {
				pending = append(pending, name)
			} else if entry.Type().IsRegular() {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return names, nil
}

func (b *Box) openBeneath(name string, flags uint64) (int, error) {
	if b.kind.Root.Assembled() {
		return -1, errors.New("a box of an assembled root has no files to open")
	}
	if !b.ended {
		return -1, errors.New("files can be opened only after the run has ended")
	}
	fd, err := unix.Openat2(b.dir, name, &unix.OpenHow{
		Flags:   flags | unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	})
	switch err {
	case nil:
		return fd, nil
	case unix.ENOENT, unix.ENOTDIR:
		return -1, &FileError{Reason: "no such file"}
	case unix.ELOOP, unix.ENXIO, unix.EACCES: // a link, a socket, a device
		return -1, &FileError{Reason: "not a regular file"}
	}
	return -1, &os.PathError{Op: "collect", Path: name, Err: err}
}
