package store

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// Sync returns once the files would survive a power cut. One call for many
// files is cheaper than a call for each.
func (s *Store) Sync(ids ...api.FileID) error {
	if len(ids) == 0 {
		return nil
	}
	for _, id := range ids {
		if err := s.locked("sync", id, func(e *entry) error { return s.syncFile(id, e) }); err != nil {
			return err
		}
	}
	// Sync the directory even if this call moved nothing, since another call may have moved
	// one of the files and not synced yet. The parent is synced for a store that is new.
	next := s.moves.Load() + 1
	if s.flushed.Load() >= next {
		return nil
	}
	for _, dir := range []string{syncedDir, "."} {
		if err := s.syncDir(dir); err != nil {
			return failure("sync "+s.root.Name(), err)
		}
	}
	s.flushed.Store(next) // Overwriting a later count costs only a needless sync.
	return nil
}

func (s *Store) syncFile(id api.FileID, e *entry) error {
	loc, err := s.use(id, e)
	if err != nil || loc.dir == syncedDir {
		return err
	}
	name := pathOf(loc.dir, id)
	f, err := s.root.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := f.Sync(); err != nil {
		// The kernel reports a lost write once and then calls the pages clean, so
		// a retry would succeed. Make the next use hash what the disk really has.
		_ = unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED)
		s.hashCache.put(id, hashResult{})
		return errors.Join(err, s.root.Rename(name, pathOf(unverifiedDir, id)))
	}
	defer s.moves.Add(1)
	_, err = s.move(id, loc, syncedDir)
	return err
}

func (s *Store) syncDir(dir string) error {
	f, err := s.root.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
