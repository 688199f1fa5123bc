package store

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

// Stamp is the part of an inode that changes whenever its content does.
type Stamp struct {
	Inode        uint64
	Size         int64
	Mtime, Ctime int64
}

// StampOf returns the stamp of a file that os.Lstat or File.Stat has described.
func StampOf(info fs.FileInfo) Stamp {
	stat := info.Sys().(*syscall.Stat_t)
	return Stamp{Inode: stat.Ino, Size: stat.Size, Mtime: stat.Mtim.Nano(), Ctime: stat.Ctim.Nano()}
}

// hashResult is the result of hashing a file. It holds while the file keeps the stamp.
type hashResult struct {
	stamp  Stamp
	intact bool
}

// resultsPerGeneration bounds the cache at about 10 MiB.
const resultsPerGeneration = 1 << 15

// hashCache remembers the results for recently used files. When the new generation
// is full the old one is dropped, so a file that is in use is never forgotten.
type hashCache struct {
	mu         sync.Mutex
	young, old map[api.FileID]hashResult
}

func (c *hashCache) get(id api.FileID) (hashResult, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.young[id]
	if !ok {
		if found, ok = c.old[id]; ok {
			c.add(id, found)
		}
	}
	return found, ok
}

func (c *hashCache) put(id api.FileID, result hashResult) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(id, result)
}

func (c *hashCache) add(id api.FileID, result hashResult) {
	if c.young == nil || len(c.young) >= resultsPerGeneration {
		c.young, c.old = map[api.FileID]hashResult{}, c.young
	}
	c.young[id] = result
}

// verify returns ErrDamaged unless the file at loc has the content that id names.
// It hashes only a file that is new to this process or has changed. The caller
// holds the file's lock.
func (s *Store) verify(id api.FileID, loc location) error {
	result, known := s.hashCache.get(id)
	if !known || result.stamp != loc.stamp {
		intact, err := s.matches(id, loc)
		if err != nil {
			return err
		}
		result = hashResult{loc.stamp, intact}
		s.hashCache.put(id, result)
		if !intact {
			s.log.Error("a stored file is damaged; upload it again", "id", id, "path", s.root.Name()+"/"+pathOf(loc.dir, id))
		}
	}
	if !result.intact {
		return ErrDamaged
	}
	return nil
}

func (s *Store) matches(id api.FileID, loc location) (bool, error) {
	if loc.mode&unix.S_IFMT != unix.S_IFREG {
		return false, nil
	}
	f, err := s.root.Open(pathOf(loc.dir, id))
	if err != nil {
		return false, err
	}
	defer func() { _ = f.Close() }()
	sum := sha256.New()
	if _, err = io.Copy(sum, f); errors.Is(err, syscall.EIO) {
		return false, nil // A new copy replaces a bad sector too.
	}
	return idOf(sum) == id, err
}

// restamp follows a change of our own to the inode of an intact file, which is
// now in dir. Renaming a file or setting its mode or access time changes its
// ctime, and must not cause it to be hashed again.
func (s *Store) restamp(id api.FileID, dir string, before Stamp) location {
	loc, err := s.statIn(dir, id)
	if err != nil {
		return location{dir: dir, stamp: before} // The next use reports it.
	}
	if before.Ctime = loc.stamp.Ctime; before == loc.stamp {
		s.hashCache.put(id, hashResult{loc.stamp, true})
	}
	loc.stamp = before
	return loc
}

// move renames an intact file into dir.
func (s *Store) move(id api.FileID, loc location, dir string) (location, error) {
	if err := s.root.Rename(pathOf(loc.dir, id), pathOf(dir, id)); err != nil {
		return location{}, err
	}
	return s.restamp(id, dir, loc.stamp), nil
}
