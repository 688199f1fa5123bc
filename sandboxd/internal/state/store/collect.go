package store

import (
	"errors"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

// Info describes a stored file, trusted or not.
type Info struct {
	ID   api.FileID
	Size api.Size
	// Used lags the last use by at most what SetUseLag was given.
	Used   time.Time
	Pinned bool
}

// Peek describes a file. It does not count as a use.
func (s *Store) Peek(id api.FileID) (Info, error) {
	var info Info
	err := s.locked("stat", id, func(e *entry) error {
		loc, err := s.locate(id)
		s.mu.Lock()
		defer s.mu.Unlock()
		info = Info{ID: id, Size: loc.size, Used: loc.used, Pinned: e.pins > 0}
		return err
	})
	return info, err
}

// Walk calls fn for each file, in constant memory and with no lock held. A file
// that is added, synced or verified meanwhile may be missed or seen twice.
func (s *Store) Walk(fn func(Info) error) error {
	for _, dir := range []string{syncedDir, unsyncedDir, unverifiedDir} {
		err := disk.EachName(s.root.Open, dir, func(name string) error {
			info, err := s.Peek(api.FileID(idPrefix + name))
			if errors.Is(err, ErrNotFound) || errors.Is(err, ErrInvalidID) {
				return nil
			} else if err != nil {
				return err
			}
			return fn(info)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Collection deletes files safely while the caller's list of needed files goes
// stale. Begin it before reading that list. Whoever adds a file to the list holds a
// pin meanwhile, so a file that the list misses is either still pinned or was
// unpinned during the collection, and Delete refuses both.
type Collection struct {
	// SpareClaimed makes Delete fail with ErrClaimed for a file that anybody has claimed.
	SpareClaimed bool

	store    *Store
	unpinned map[api.FileID]struct{} // guarded by Store.mu
}

// Collect begins a collection. The caller must close it.
func (s *Store) Collect() *Collection {
	c := &Collection{store: s, unpinned: map[api.FileID]struct{}{}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collections[c] = struct{}{}
	return c
}

// Close ends the collection.
func (c *Collection) Close() {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	delete(c.store.collections, c)
}

// Delete removes a file and returns its size. It fails with ErrInUse if the file
// has been pinned at any time during the collection, or if Info.Used is after
// idleSince. A zero idleSince sets no such condition.
func (c *Collection) Delete(id api.FileID, idleSince time.Time) (api.Size, error) {
	s := c.store
	var size api.Size
	err := s.locked("delete", id, func(e *entry) error {
		s.mu.Lock()
		_, unpinned := c.unpinned[id]
		pinned := e.pins > 0
		s.mu.Unlock()
		if pinned || unpinned {
			return ErrInUse
		}
		loc, err := s.locate(id)
		if err != nil {
			return err
		}
		if !idleSince.IsZero() && loc.used.After(idleSince) {
			return ErrInUse
		}
		if c.SpareClaimed {
			err = s.checkUnclaimed(id)
		} else {
			err = s.dropClaims(id)
		}
		if err != nil {
			return err
		}
		size = loc.size
		// A power cut during a rename can leave a file under both names.
		return errors.Join(
			s.remove(pathOf(unverifiedDir, id)),
			s.remove(pathOf(syncedDir, id)),
			s.remove(pathOf(unsyncedDir, id)),
		)
	})
	return size, err
}

// Delete removes a file. It fails with ErrInUse while the file is pinned.
func (s *Store) Delete(id api.FileID) error {
	_, err := (&Collection{store: s}).Delete(id, time.Time{})
	return err
}

// SyncDeletions returns once no power cut can bring a deleted file or claim back.
func (s *Store) SyncDeletions() error {
	if err := errors.Join(s.syncDir(syncedDir), s.syncDir(unsyncedDir), s.syncDir(unverifiedDir), s.eachClaimDir(s.syncDir)); err != nil {
		return failure("sync "+s.root.Name(), err)
	}
	return nil
}
