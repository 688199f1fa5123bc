package isolate

import (
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// RangeSize is the number of UIDs in a Range.
const RangeSize = uidBlock

// Range is RangeSize leased UIDs in a row, and the GIDs of the same numbers,
// for a user namespace.
type Range struct {
	first   uint32
	from    *UIDs
	release sync.Once
}

// LeaseRange returns a range that the caller must release. Ranges come from the top
// of the UIDs downwards and then round again, so that each rests between uses.
func (u *UIDs) LeaseRange() (*Range, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	blocks := (u.end - u.first) / uidBlock
	for range blocks {
		first := u.first + (blocks-1-u.ranges%blocks)*uidBlock
		u.ranges++
		if u.claimed[first] {
			continue
		}
		if err := u.lock(first, uidBlock); err != nil {
			return nil, err
		}
		if u.claimed[first] {
			return &Range{first: first, from: u}, nil
		}
	}
	return nil, fmt.Errorf("no %d UIDs in a row are free from %d to %d: configure a larger range", RangeSize, u.first, u.end-1)
}

// Claims is the file whose locks are the leases. They last as long as any process
// has it open, so a trusted process that may outlive this one can keep them taken.
// The UIDs keep ownership.
func (u *UIDs) Claims() *os.File { return u.file }

// First returns the lowest UID.
func (r *Range) First() uint32 { return r.first }

// Release gives the range back to the host, once no process is left in it.
// Further calls do nothing.
func (r *Range) Release() {
	r.release.Do(func() {
		r.from.mu.Lock()
		defer r.from.mu.Unlock()
		unlock := unix.Flock_t{Type: unix.F_UNLCK, Start: int64(r.first), Len: uidBlock}
		// If it fails the block stays ours, and can be leased again by us alone.
		_ = unix.FcntlFlock(r.from.file.Fd(), unix.F_OFD_SETLK, &unlock)
		delete(r.from.claimed, r.first)
	})
}
