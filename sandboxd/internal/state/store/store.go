// Package store keeps files under the SHA-256 of their content.
//
//	s, err := store.Open("/var/lib/sandboxd", store.Options{MaxFile: 4 * api.GiB})
//	file, err := s.Put(body)
//	h, err := s.Get(file.ID) // cannot be deleted until h.Close
//	err = h.Warm()           // then give h.File() to a box
//
// A published file has mode 0555, is open for writing nowhere, and keeps its
// inode until it is deleted or repaired. Its path may change, so use the descriptor.
//
// A file is hashed before its first use after Open, and again when its inode has
// changed. A damaged file gives ErrDamaged until Put stores its content again.
//
// Put does not wait for the disk; Sync does. The directory that holds a file
// says whether it is on disk:
//
//	files/tmp         being written; removed by Open
//	files/unsynced    right in this boot's page cache, perhaps not yet on disk
//	files/unverified  unsynced when an earlier boot ended; dropped if it turns out torn
//	files/synced      on disk
//
// Where callers are kept apart, equal content is still stored once. files/claims/UID
// says which files each has a copy of; knowing an id gives no claim.
//
// A Store is safe for concurrent use.
package store

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// The errors that callers tell apart, with errors.Is.
var (
	ErrNotFound  = errors.New("no such file in the store")
	ErrInvalidID = errors.New(`a file id is "sha256:" and 64 lower-case hexadecimal digits`)
	ErrInUse     = errors.New("the file is in use")
	ErrClaimed   = errors.New("a caller has a copy of the file")
	ErrTooLarge  = errors.New("the file is too large")
	ErrDiskFull  = errors.New("the disk that holds the store is full")
	// ErrDamaged says that a file does not match its hash, or has vanished while pinned.
	ErrDamaged = errors.New("the stored file is damaged or gone; upload it again")
)

const idPrefix = "sha256:"

// Options configures a Store.
type Options struct {
	// MaxFile bounds one file. Zero means no bound.
	MaxFile api.Size
	// Log is told of damaged files. Nil means slog.Default.
	Log *slog.Logger
}

// Store is a directory of content-addressed files.
type Store struct {
	root      *os.Root
	flock     *os.File
	maxFile   api.Size
	log       *slog.Logger
	hashCache hashCache
	// reserve and writing are in bytes, useLag in nanoseconds.
	reserve, writing, useLag atomic.Int64
	// moves counts the renames into syncedDir, and flushed is moves+1 as of that directory's
	// last sync. So the first Sync always syncs it, and covers the last daemon's renames.
	moves, flushed atomic.Int64

	mu sync.Mutex
	// busy holds only the files that are pinned or being worked on, so memory
	// does not grow with the size of the store.
	busy        map[api.FileID]*entry
	collections map[*Collection]struct{}
}

// entry serialises the work on one file. Hashing or syncing a large file must
// not hold up the others.
type entry struct {
	id   api.FileID
	mu   sync.Mutex
	refs int // guarded by Store.mu
	pins int // guarded by Store.mu; raised only with mu held too
	// repairs is guarded by Store.mu.
	repairs int
}

// ValidID reports whether id is well formed.
func ValidID(id api.FileID) bool {
	digest, ok := strings.CutPrefix(string(id), idPrefix)
	return ok && len(digest) == 64 && strings.Trim(digest, "0123456789abcdef") == ""
}

// locked calls fn while nothing else can publish, move, pin or delete the file.
func (s *Store) locked(op string, id api.FileID, fn func(*entry) error) error {
	if !ValidID(id) {
		return fmt.Errorf("%s %.80q: %w", op, id, ErrInvalidID)
	}
	s.mu.Lock()
	e := s.busy[id]
	if e == nil {
		e = &entry{id: id}
		s.busy[id] = e
	}
	e.refs++
	s.mu.Unlock()

	e.mu.Lock()
	defer func() {
		e.mu.Unlock()
		s.adjust(e, -1, 0)
	}()
	if err := fn(e); err != nil {
		return failure(op+" "+string(id), err)
	}
	return nil
}

// adjust changes the counts of e, and forgets it once nobody needs it.
func (s *Store) adjust(e *entry, refs, pins int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e.refs += refs
	e.pins += pins
	if pins < 0 {
		for c := range s.collections {
			c.unpinned[e.id] = struct{}{}
		}
	}
	if e.refs == 0 && e.pins == 0 {
		delete(s.busy, e.id)
	}
}

// failure names the operation, and marks a lack of space as ErrDiskFull.
func failure(op string, err error) error {
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return fmt.Errorf("%s: %w: %w", op, ErrDiskFull, err)
	}
	return fmt.Errorf("%s: %w", op, err)
}
