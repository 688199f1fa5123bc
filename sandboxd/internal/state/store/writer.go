package store

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// publishedMode lets any box's UID read, reopen and execute a file, and nobody
// change it. The directories above it keep the host's users out.
const publishedMode = 0o555

// Writer builds one file. It is not safe for concurrent use.
type Writer struct {
	store *Store
	file  *os.File
	name  string
	sum   hash.Hash
	// late says that the content is hashed in Commit, not as it is written.
	late  bool
	size  api.Size
	tier  tier
	begun time.Time
	// err is why the writer is finished. It sticks, so that a file with a
	// missing part is never committed.
	err error
}

// Put stores all of r, in constant memory. An error from r is wrapped in the
// one returned.
func (s *Store) Put(r io.Reader) (api.File, error) { return s.put(r, newWork) }

func (s *Store) put(r io.Reader, t tier) (api.File, error) {
	w, err := s.NewWriter()
	if err != nil {
		return api.File{}, err
	}
	defer w.Abort()
	w.tier = t
	if _, err := io.Copy(w, r); err != nil {
		if w.err != nil {
			return api.File{}, w.err
		}
		return api.File{}, fmt.Errorf("read the content to store: %w", err)
	}
	return w.Commit()
}

// NewWriter starts a file. The caller must call Commit or Abort.
func (s *Store) NewWriter() (*Writer, error) {
	name := tmpDir + "/" + rand.Text()
	f, err := s.root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, failure("create a file in "+s.root.Name(), err)
	}
	return &Writer{store: s, file: f, name: name, sum: sha256.New(), begun: time.Now()}, nil
}

// NewOutputWriter is NewWriter for a program's output. Hashing waits for Commit,
// because a slow Write would hold the program up and add to its wall time.
func (s *Store) NewOutputWriter() (*Writer, error) {
	w, err := s.NewWriter()
	if err == nil {
		w.late = true
	}
	return w, err
}

// Write appends p. A failure discards the file at once, and every later call
// returns the same error.
func (w *Writer) Write(p []byte) (int, error) {
	if w.err != nil {
		return 0, w.err
	}
	if limit := w.store.maxFile; limit > 0 && api.Size(len(p)) > limit-w.size {
		return 0, w.discard(fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit))
	}
	if _, err := w.store.write(w.file, p, w.tier); err != nil {
		return 0, w.discard(failure("store a file", err))
	}
	if !w.late {
		_, _ = w.sum.Write(p) // a hash never fails
	}
	w.size += api.Size(len(p))
	return len(p), nil
}

// Commit publishes the file. If the store has an intact copy already, it keeps
// that one, which a box may have mounted. A damaged copy is replaced.
func (w *Writer) Commit() (api.File, error) {
	if w.err != nil {
		return api.File{}, w.err
	}
	if w.late {
		written := io.NewSectionReader(w.file, 0, int64(w.size))
		if _, err := io.CopyBuffer(w.sum, written, make([]byte, 128<<10)); err != nil {
			return api.File{}, w.discard(failure("hash a file", err))
		}
	}
	id := idOf(w.sum)
	var repaired bool
	err := w.store.locked("store", id, func(e *entry) (err error) {
		if repaired, err = w.publish(id, e); repaired {
			w.store.mu.Lock()
			defer w.store.mu.Unlock()
			e.repairs++
		}
		return err
	})
	if err != nil {
		return api.File{}, w.discard(err)
	}
	w.err = fs.ErrClosed
	if repaired {
		w.store.log.Info("a stored file was repaired", "id", id)
		// Acknowledged submissions count on the file being on disk.
		if err := w.store.Sync(id); err != nil {
			return api.File{}, err
		}
	}
	return api.File{ID: id, Size: w.size}, nil
}

// Abort discards the file. After Commit it does nothing, so it can be deferred.
func (w *Writer) Abort() {
	if w.err == nil {
		_ = w.discard(fs.ErrClosed)
	}
}

func (w *Writer) discard(cause error) error {
	w.err = cause
	_ = w.file.Close()
	_ = w.store.remove(w.name) // failing that, the next Open does
	return cause
}

// publish reports whether the file replaces a lost one that may have been synced.
func (w *Writer) publish(id api.FileID, e *entry) (repaired bool, err error) {
	s := w.store
	switch loc, err := s.findIntact(id); {
	case err == nil:
		s.touch(id, loc)
		w.Abort()
		return false, nil
	case errors.Is(err, ErrNotFound):
		repaired = s.isPinned(e)
	case errors.Is(err, ErrDamaged):
		repaired = true
		if err := s.root.RemoveAll(pathOf(loc.dir, id)); err != nil {
			return false, err
		}
	default:
		return false, err
	}
	written, err := w.file.Stat()
	if err != nil {
		return false, err
	}
	if err := w.seal(); err != nil {
		return false, err
	}
	if err := s.root.Rename(w.name, pathOf(unsyncedDir, id)); err != nil {
		return false, err
	}
	loc := s.restamp(id, unsyncedDir, StampOf(written))
	// Count the end of a slow upload as its last use, not the start.
	loc.used = w.begun
	s.touch(id, loc)
	return repaired, nil
}

// seal returns once the file is open for writing nowhere. Closing it is not
// enough: a child forked meanwhile holds the descriptor until it execs, and
// executing the file would fail with ETXTBSY. A flock lasts until the last copy
// of its descriptor is closed, so taking it a second time waits for just that.
func (w *Writer) seal() error {
	if err := errors.Join(w.file.Chmod(publishedMode), flock(w.file), w.file.Close()); err != nil {
		return err
	}
	f, err := w.store.root.Open(w.name)
	if err != nil {
		return err
	}
	return errors.Join(flock(f), f.Close())
}

func flock(f *os.File) error {
	for {
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX); !errors.Is(err, unix.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

func idOf(sum hash.Hash) api.FileID {
	return api.FileID(idPrefix + hex.EncodeToString(sum.Sum(nil)))
}
