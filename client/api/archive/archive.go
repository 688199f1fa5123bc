// Package archive copies files as tar streams, to and from workspaces. It runs at
// both ends of a copy.
//
//	err := archive.Pack(w, "lab")                              // holds lab and lab/...
//	err = archive.Unpack(r, "/srv", archive.WithTop("lab"))    // makes /srv/lab
//
// It keeps regular files, directories and symbolic links, with their permissions
// and the modification times of all but links. It drops owners and set-id bits.
//
// Unpack takes its input for hostile. It writes nothing outside the destination and
// follows no link within it.
//
// Errors match ErrInvalid or what the system said, such as fs.ErrNotExist,
// fs.ErrPermission and syscall.ENOSPC. They quote names, and no other text of an archive.
package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var (
	// ErrInvalid says that an archive is malformed, cut short or past a limit, or
	// that a file is of a kind that cannot be copied or replaced.
	ErrInvalid = errors.New("cannot copy")
	// ErrTooLarge is the ErrInvalid of a limit.
	ErrTooLarge = fmt.Errorf("%w so much", ErrInvalid)
)

// The limits of Unpack, unless an Option says otherwise.
const (
	DefaultMaxEntries = 1 << 20
	DefaultMaxDepth   = 128
	DefaultMaxBytes   = 16 << 30
)

const (
	maxNameBytes = 4096
	// maxNamesBytes bounds all names together, since Unpack remembers them.
	maxNamesBytes = 128 << 20
)

// Contents is the top name of an archive that holds what is in a directory.
const Contents = "."

// Option changes one call of Pack or Unpack.
type Option func(*options)

type options struct {
	top                  string
	maxEntries, maxDepth int
	maxBytes             int64
	skipped              func(path string)
}

func newOptions(list []Option) options {
	o := options{maxEntries: DefaultMaxEntries, maxDepth: DefaultMaxDepth, maxBytes: DefaultMaxBytes, skipped: func(string) {}}
	for _, option := range list {
		option(&o)
	}
	return o
}

// WithTop makes Unpack refuse an archive that holds anything but name and what is
// below it. Pass TopName of the path that was asked for.
func WithTop(name string) Option { return func(o *options) { o.top = name } }

// WithMaxEntries bounds the files, directories and links that Unpack takes.
func WithMaxEntries(n int) Option { return func(o *options) { o.maxEntries = n } }

// WithMaxDepth bounds the components of a name, in Pack and Unpack.
func WithMaxDepth(n int) Option { return func(o *options) { o.maxDepth = n } }

// WithMaxBytes bounds the sum of the sizes of the files that Unpack writes.
func WithMaxBytes(n int64) Option { return func(o *options) { o.maxBytes = n } }

// WithSkipHook has Pack call hook for each device, FIFO and socket that it leaves out.
func WithSkipHook(hook func(path string)) Option { return func(o *options) { o.skipped = hook } }

// TopName returns the name that Pack gives to path: its last component, or Contents
// for such as "dir/.", ".." and "/".
func TopName(path string) string {
	if base := filepath.Base(path); base != ".." && base != string(filepath.Separator) {
		return base
	}
	return Contents
}

func invalidf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrInvalid, fmt.Sprintf(format, args...))
}

func tooLargef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrTooLarge, fmt.Sprintf(format, args...))
}

// failed names the whole path, in place of the part that the system was given.
func failed(verb, path string, err error) error {
	switch e := err.(type) {
	case nil:
		return nil
	case *fs.PathError:
		err = e.Err
	case *os.LinkError:
		err = e.Err
	}
	return fmt.Errorf("%s %.300q: %w", verb, path, err)
}

// split returns the components of an entry's name, of which Contents has none.
func split(name string) ([]string, error) {
	if len(name) > maxNameBytes {
		return nil, tooLargef("the name %.100q... has more than %d bytes", name, maxNameBytes)
	}
	if name == "" || name[0] == '/' {
		return nil, invalidf("the name %.300q is not relative", name)
	}
	var parts []string
	for part := range strings.SplitSeq(name, "/") {
		if part == ".." {
			return nil, invalidf(`the name %.300q contains ".."`, name)
		} else if part != "" && part != "." {
			parts = append(parts, part)
		}
	}
	return parts, nil
}
