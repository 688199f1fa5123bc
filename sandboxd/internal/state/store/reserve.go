package store

import (
	"fmt"
	"io"
	"math"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// reserveShare keeps a reserve meant for a large disk from taking all of a small one.
	reserveShare = 8
	// reservedInodes lets the daemon's own files be made after a flood of tiny uploads.
	reservedInodes = 256
)

// tier says how far into the reserve a write may go.
type tier int

const (
	// newWork leaves the whole reserve free.
	newWork tier = iota
	// acceptedWork leaves half, so that what was accepted can still be judged.
	acceptedWork
)

// Space describes the file system that holds the store.
type Space struct {
	Free, Total api.Size
	// Reserve is the free space that new files may not take.
	Reserve api.Size
	// fewInodes says that only the reserved ones are left.
	fewInodes bool
}

// Room returns how many bytes new work may still take.
func (s Space) Room() api.Size {
	if s.Total == 0 { // The file system has no bound.
		return math.MaxInt64
	}
	if s.fewInodes {
		return 0
	}
	return max(s.Free-s.Reserve, 0)
}

// SetReserve makes writes fail with ErrDiskFull if they would leave less than
// reserve free, or an eighth of the file system if that is less. It starts at zero.
func (s *Store) SetReserve(reserve api.Size) { s.reserve.Store(int64(reserve)) }

// Space measures the file system, with one system call.
func (s *Store) Space() (Space, error) {
	var stat unix.Statfs_t
	if err := unix.Fstatfs(int(s.flock.Fd()), &stat); err != nil {
		return Space{}, failure("measure the free space in "+s.root.Name(), err)
	}
	block := api.Size(stat.Frsize)
	space := Space{Free: api.Size(stat.Bavail) * block, Total: api.Size(stat.Blocks) * block}
	// A file system with no bound on blocks or inodes reports totals of zero.
	space.Reserve = min(api.Size(s.reserve.Load()), space.Total/reserveShare)
	space.fewInodes = stat.Ffree < min(reservedInodes, stat.Files/reserveShare)
	return space, nil
}

// write passes p to w if the disk has room for it beside the reserve.
func (s *Store) write(w io.Writer, p []byte, t tier) (int, error) {
	if s.reserve.Load() == 0 {
		return w.Write(p)
	}
	// Writes in flight count too, or many at once would all be given the same room.
	wanted := api.Size(s.writing.Add(int64(len(p))))
	defer s.writing.Add(-int64(len(p)))
	space, err := s.Space()
	if err != nil {
		return 0, err
	}
	keep := space.Reserve
	if t == acceptedWork {
		keep /= 2
	}
	if keep > 0 && (space.Free-wanted < keep || space.fewInodes && t == newWork) {
		return 0, fmt.Errorf("%w beyond the reserve for records", unix.ENOSPC)
	}
	return w.Write(p)
}

// PutBuilt is Put for what an accepted submission needs in order to be judged. It
// may use half of the reserve.
func (s *Store) PutBuilt(r io.Reader) (api.File, error) { return s.put(r, acceptedWork) }

// Guard holds writes to w, a file on the store's file system, to the same room as PutBuilt.
func (s *Store) Guard(w io.Writer) io.Writer { return guarded{s, w} }

type guarded struct {
	store *Store
	to    io.Writer
}

func (g guarded) Write(p []byte) (int, error) { return g.store.write(g.to, p, acceptedWork) }
