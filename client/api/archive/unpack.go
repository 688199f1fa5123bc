package archive

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Unpack writes the tar in r to dest, as cp -r would. If dest is a directory, the
// entries go into it. Otherwise the archive's one top entry becomes dest, whose
// parent must exist.
//
// Directories are merged, and those that were there keep their mode. A file or
// link replaces another only once it is complete, and never replaces a directory.
// After a failure, the entries before it remain. Unpack may read past the archive's end.
func Unpack(r io.Reader, dest string, options ...Option) error {
	u := unpacker{options: newOptions(options)}
	dir, err := u.locate(dest)
	if err != nil {
		return err
	}
	if u.tree, err = openTree(dir); err != nil {
		return err
	}
	err = u.readAll(tar.NewReader(endless{bufio.NewReaderSize(r, 64<<10)}))
	return cmp.Or(err, u.tree.close())
}

// errCutShort is not io.ErrUnexpectedEOF, which a client takes for a lost connection.
var errCutShort = invalidf("the archive is cut short")

// endless turns the end of input into an error. A whole archive ends with its own
// mark, which archive/tar does not insist on.
type endless struct{ io.Reader }

func (e endless) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	if err == io.EOF {
		return n, errCutShort
	} else if err != nil {
		return n, readError{err}
	}
	return n, nil
}

// readError is a failure of the reader, and no fault of the archive.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

type unpacker struct {
	options
	tree *tree
	// rename is the name that the top entry takes, unless dest is a directory.
	rename string
	// wantsDir says that dest ends in a slash.
	wantsDir  bool
	sawGlobal bool
	entries   int
	bytes     int64
}

// locate returns the directory to write in. The links in dest itself are the caller's choice.
func (u *unpacker) locate(dest string) (string, error) {
	info, err := os.Stat(dest)
	switch {
	case err == nil && info.IsDir():
		return dest, nil
	case err == nil && !info.Mode().IsRegular():
		return "", invalidf("%.300q is a device, FIFO or socket", dest)
	case err == nil:
		resolved, err := filepath.EvalSymlinks(dest)
		if err != nil {
			return "", failed("write", dest, err)
		}
		dest = resolved
	case !errors.Is(err, fs.ErrNotExist) || dest == "":
		return "", failed("write", dest, err)
	}
	trimmed := strings.TrimRight(strings.TrimSuffix(dest, "/."), "/")
	dir, name := filepath.Split(trimmed)
	u.rename, u.wantsDir = name, trimmed != dest
	return cmp.Or(dir, "."), nil
}

func (u *unpacker) readAll(in *tar.Reader) error {
	for {
		header, err := in.Next()
		switch {
		case err == io.EOF && u.entries == 0 && (u.top != "" || u.rename != ""):
			return invalidf("the archive is empty")
		case err == io.EOF:
			return nil
		case errors.Is(err, ErrInvalid), errors.As(err, new(readError)):
			return err
		case err != nil && !errors.Is(err, tar.ErrInsecurePath): // split says more
			return invalidf("not an uncompressed tar archive: %v", err)
		}
		if err := u.take(header, in); err != nil {
			return err
		}
	}
}

func (u *unpacker) take(header *tar.Header, content io.Reader) error {
	if u.tree.namesBytes > maxNamesBytes {
		return tooLargef("the archive's names have more than %d bytes together", maxNamesBytes)
	}
	if header.Typeflag == tar.TypeXGlobalHeader && !u.sawGlobal { // git archive writes one
		u.sawGlobal = true
		return nil
	}
	parts, err := u.place(header.Name)
	if err != nil {
		return err
	}
	// Directories that a name only implies count too.
	if u.entries++; u.entries+u.tree.implied > u.maxEntries {
		return tooLargef("the archive has more than %d entries", u.maxEntries)
	}
	if header.Typeflag == tar.TypeDir {
		return u.tree.addDir(parts, header)
	} else if len(parts) == 0 {
		return invalidf("%.300q is not a directory", header.Name)
	} else if u.wantsDir && len(parts) == 1 {
		return fmt.Errorf("no directory %.300q: %w", u.tree.path(parts), syscall.ENOENT)
	}
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeGNUSparse:
		if header.Size > u.maxBytes-u.bytes {
			return tooLargef("the archive's files have more than %d bytes", u.maxBytes)
		}
		u.bytes += header.Size
		return u.tree.addFile(parts, header, content)
	case tar.TypeSymlink:
		return u.tree.addSymlink(parts, header.Linkname)
	case tar.TypeLink:
		target, err := u.place(header.Linkname)
		if err != nil {
			return err
		}
		return u.tree.addHardLink(parts, target)
	}
	return invalidf("%.300q is not a file, directory or link", header.Name)
}

// place returns where an entry goes within the tree.
func (u *unpacker) place(name string) ([]string, error) {
	parts, err := split(name)
	if err != nil {
		return nil, err
	} else if len(parts) > u.maxDepth {
		return nil, tooLargef("%.300q is more than %d levels deep", name, u.maxDepth)
	}
	top := Contents
	if len(parts) > 0 {
		top = parts[0]
	}
	if u.top == "" && u.rename != "" {
		u.top = top
	}
	switch {
	case u.top != "" && u.top != Contents && u.top != top:
		return nil, invalidf("the archive holds %.300q, where only %.300q is expected", name, u.top)
	case u.rename == "":
		return parts, nil
	case u.top == Contents:
		return append([]string{u.rename}, parts...), nil
	}
	parts[0] = u.rename
	return parts, nil
}
