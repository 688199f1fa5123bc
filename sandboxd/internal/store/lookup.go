package store

import (
	"errors"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// useGranularity is how far a last-use time may lag. It spares a file that
// every run needs an inode update for each of them.
const useGranularity = time.Minute

// SetUseLag replaces the minute by which a last-use time may lag.
func (s *Store) SetUseLag(lag time.Duration) { s.useLag.Store(int64(lag)) }

// location is where a file is, and what its inode says.
type location struct {
	dir  string
	size api.Size
	// used is kept as the access time, because build tools in a box act on the
	// modification time.
	used time.Time
}

func pathOf(dir string, id api.FileID) string { return dir + "/" + string(id[len(idPrefix):]) }

// locate finds id in any state. The caller holds its lock.
func (s *Store) locate(id api.FileID) (location, error) {
	for _, dir := range [...]string{unsyncedDir, syncedDir, unverifiedDir} {
		info, err := s.root.Lstat(pathOf(dir, id))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return location{}, err
		}
		atime := info.Sys().(*syscall.Stat_t).Atim
		return location{dir: dir, size: api.Size(info.Size()), used: time.Unix(atime.Unix())}, nil
	}
	return location{}, ErrNotFound
}

// use finds a copy of id that can be trusted, and records the use. The caller
// holds its lock.
func (s *Store) use(id api.FileID) (location, error) {
	loc, err := s.locate(id)
	if err != nil {
		return location{}, err
	}
	if loc.dir == unverifiedDir {
		if err := s.verify(id); err != nil {
			return location{}, err
		}
		loc.dir = unsyncedDir
	}
	s.touch(id, loc)
	return loc, nil
}

func (s *Store) touch(id api.FileID, loc location) {
	if now := time.Now(); now.Sub(loc.used).Abs() >= time.Duration(s.useLag.Load()) {
		// A stale time is no reason to fail a run.
		_ = s.root.Chtimes(pathOf(loc.dir, id), now, time.Time{})
	}
}

// Stat describes a file. It counts as a use, since a client that finds a file
// present goes on to rely on it.
func (s *Store) Stat(id api.FileID) (api.File, error) {
	var file api.File
	err := s.locked("stat", id, func(*entry) error {
		loc, err := s.use(id)
		if err == nil {
			file = api.File{ID: id, Size: loc.size}
		}
		return err
	})
	return file, err
}

// LastUsed returns when a file was last stored or asked for, to within a
// minute. It does not count as a use.
func (s *Store) LastUsed(id api.FileID) (time.Time, error) {
	var used time.Time
	err := s.locked("stat", id, func(*entry) error {
		loc, err := s.locate(id)
		used = loc.used
		return err
	})
	return used, err
}

// Pin keeps a file from being deleted until release is called, at no cost in
// descriptors. Further calls of release do nothing.
func (s *Store) Pin(id api.FileID) (release func(), size api.Size, err error) {
	err = s.locked("pin", id, func(e *entry) error {
		loc, err := s.use(id)
		if err == nil {
			release, size = s.pin(id, e), loc.size
		}
		return err
	})
	return release, size, err
}

func (s *Store) pin(id api.FileID, e *entry) (release func()) {
	s.adjust(id, e, 0, 1)
	return sync.OnceFunc(func() { s.adjust(id, e, 0, -1) })
}
