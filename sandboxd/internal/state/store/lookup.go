package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// useGranularity is how far a last-use time may lag. It spares a file that
// every run needs an inode update for each of them.
const useGranularity = time.Minute

// SetUseLag replaces the minute by which a last-use time may lag.
func (s *Store) SetUseLag(lag time.Duration) { s.useLag.Store(int64(lag)) }

// location is where a file is, and what its inode says.
type location struct {
	dir   string
	size  api.Size
	mode  uint32
	stamp Stamp
	// used is kept as the access time, because build tools in a box act on the
	// modification time.
	used time.Time
}

func pathOf(dir string, id api.FileID) string { return dir + "/" + string(id[len(idPrefix):]) }

// locate finds id in any state. The caller holds its lock.
func (s *Store) locate(id api.FileID) (location, error) {
	for _, dir := range [...]string{unsyncedDir, syncedDir, unverifiedDir} {
		if loc, err := s.statIn(dir, id); !errors.Is(err, fs.ErrNotExist) {
			return loc, err
		}
	}
	return location{}, ErrNotFound
}

func (s *Store) statIn(dir string, id api.FileID) (location, error) {
	// Every run comes here several times, and s.root would open and close dir each time.
	var stat unix.Stat_t
	if err := unix.Fstatat(int(s.flock.Fd()), pathOf(dir, id), &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return location{}, &fs.PathError{Op: "stat", Path: pathOf(dir, id), Err: err}
	}
	stamp := Stamp{Inode: stat.Ino, Size: stat.Size, Mtime: stat.Mtim.Nano(), Ctime: stat.Ctim.Nano()}
	return location{dir: dir, size: api.Size(stat.Size), mode: stat.Mode, stamp: stamp, used: time.Unix(stat.Atim.Unix())}, nil
}

// use finds an intact copy of id, and records the use. The caller holds e's lock.
func (s *Store) use(id api.FileID, e *entry) (location, error) {
	loc, err := s.findIntact(id)
	if errors.Is(err, ErrNotFound) && s.isPinned(e) {
		s.log.Error("a stored file has vanished while in use; upload it again", "id", id)
		return location{}, fmt.Errorf("it is not in the store any more: %w", ErrDamaged)
	}
	if err != nil {
		return location{}, err
	}
	return s.touch(id, loc), nil
}

func (s *Store) findIntact(id api.FileID) (location, error) {
	loc, err := s.locate(id)
	if err != nil {
		return loc, err
	}
	if err = s.verify(id, loc); errors.Is(err, ErrDamaged) && loc.dir == unverifiedDir {
		// A power cut tore a file that was never synced, so nothing acknowledged needs it.
		return loc, cmp.Or(s.dropClaims(id), s.remove(pathOf(loc.dir, id)), ErrNotFound)
	} else if err != nil {
		return loc, err
	}
	if loc.mode != unix.S_IFREG|publishedMode {
		// With another mode, a box could write to the file or fail to execute it.
		if err := s.root.Chmod(pathOf(loc.dir, id), publishedMode); err != nil {
			return loc, err
		}
		loc = s.restamp(id, loc.dir, loc.stamp)
	}
	if loc.dir == unverifiedDir {
		return s.move(id, loc, unsyncedDir)
	}
	return loc, nil
}

// touch records the use of an intact file.
func (s *Store) touch(id api.FileID, loc location) location {
	now := time.Now()
	// A stale time is no reason to fail a run.
	if now.Sub(loc.used).Abs() < time.Duration(s.useLag.Load()) || s.root.Chtimes(pathOf(loc.dir, id), now, time.Time{}) != nil {
		return loc
	}
	return s.restamp(id, loc.dir, loc.stamp)
}

// Stat describes a file. It counts as a use, since a client that finds a file
// present goes on to rely on it.
func (s *Store) Stat(id api.FileID) (api.File, error) {
	var file api.File
	err := s.locked("stat", id, func(e *entry) error {
		loc, err := s.use(id, e)
		if err == nil {
			file = api.File{ID: id, Size: loc.size}
		}
		return err
	})
	return file, err
}
