package store

import (
	"crypto/sha256"
	"errors"
	"io"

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
		if err := s.locked("sync", id, func(*entry) error { return s.syncFile(id) }); err != nil {
			return err
		}
	}
	// Even if this call moved nothing: the one that moved a file may not have got
	// this far yet. The parent matters while the store is new.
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

func (s *Store) syncFile(id api.FileID) error {
	loc, err := s.use(id)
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
		return errors.Join(err, s.root.Rename(name, pathOf(unverifiedDir, id)))
	}
	defer s.moves.Add(1)
	return s.root.Rename(name, pathOf(syncedDir, id))
}

func (s *Store) syncDir(dir string) error {
	f, err := s.root.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// verify hashes an unverified file, and either trusts it for this boot or
// drops it. The caller holds its lock.
func (s *Store) verify(id api.FileID) error {
	name := pathOf(unverifiedDir, id)
	f, err := s.root.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return err
	}
	if idOf(sum) != id {
		if err := s.remove(name); err != nil {
			return err
		}
		return ErrNotFound
	}
	// The mode is as likely to have been lost as the content.
	if err := f.Chmod(publishedMode); err != nil {
		return err
	}
	return s.root.Rename(name, pathOf(unsyncedDir, id))
}
