package imagebuild

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// When root builds, the tools run in a user namespace that has these IDs of the host. They are
// above those of accounts and of containers, and apart from the daemon's.
const (
	firstID = 0x7ffd0000
	idCount = 1 << 16
)

// workplace is a private folder in which the tools run. It is theirs, so it is only ever
// opened in ways that a link cannot lead out of.
type workplace struct {
	// outer is the caller's. It keeps the tools from putting a link in the place of dir.
	outer, dir string
	files      *os.Root
	asRoot     bool
	progress   Progress
}

func newWorkplace(progress Progress) (*workplace, error) {
	// /tmp is often in memory, and a build needs gigabytes.
	parent, err := filepath.Abs(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"))
	if err != nil {
		return nil, err
	}
	w := &workplace{asRoot: os.Geteuid() == 0, progress: progress}
	if w.outer, err = os.MkdirTemp(parent, "sandboxctl-build-"); err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a folder with room", err)
	}
	w.dir = filepath.Join(w.outer, "work")
	if err = errors.Join(os.Chmod(w.outer, 0o711), os.Mkdir(w.dir, 0o700)); err == nil {
		w.files, err = os.OpenRoot(w.dir)
	}
	if err == nil {
		err = w.give(".")
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(w.outer))
	}
	return w, nil
}

func (w *workplace) remove() {
	if err := errors.Join(w.files.Close(), os.RemoveAll(w.outer)); err != nil {
		w.progress.Step(fmt.Sprintf("could not clean up: %v", err))
	}
}

func (w *workplace) path(name string) string { return filepath.Join(w.dir, name) }

// give makes an entry the tools' own.
func (w *workplace) give(name string) error {
	if !w.asRoot {
		return nil
	}
	err := w.files.Lchown(name, firstID, firstID)
	if errors.Is(err, unix.EINVAL) {
		return fmt.Errorf("this container lacks the %d user IDs from %d, which root builds under: build as another user", idCount, firstID)
	}
	return err
}

func (w *workplace) mkdir(name string) error {
	if err := w.files.MkdirAll(name, 0o755); err != nil {
		return err
	}
	return w.give(name)
}

func (w *workplace) write(name string, content []byte, mode fs.FileMode) error {
	return w.copy(name, bytes.NewReader(content), mode)
}

func (w *workplace) copy(name string, content io.Reader, mode fs.FileMode) error {
	if err := w.mkdir(path.Dir(name)); err != nil {
		return err
	}
	f, err := w.files.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close(), w.give(name))
}

// bring copies a file of the host's.
func (w *workplace) bring(name, from string, mode fs.FileMode) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	return errors.Join(w.copy(name, f, mode), f.Close())
}

// read returns a small file that a tool has left, and does not wait on a FIFO.
func (w *workplace) read(name string) ([]byte, error) {
	f, err := w.files.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, fmt.Errorf("%s is not a regular file", name))
	}
	return io.ReadAll(io.LimitReader(f, 16<<20))
}

// unnamedFile returns a file that outlasts the folder.
func (w *workplace) unnamedFile() (*os.File, error) {
	f, err := os.CreateTemp(w.outer, "")
	if err != nil {
		return nil, err
	}
	return f, os.Remove(f.Name())
}
