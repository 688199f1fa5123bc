package isolate

import (
	"fmt"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// RangeSize is the number of UIDs in the smallest Range.
const RangeSize = uidBlock

// Range is leased UIDs in a row, and the GIDs of the same numbers, for a user namespace.
type Range struct {
	first, size uint32
	from        *UIDs
	release     sync.Once
}

// LeaseRange returns RangeSize UIDs that the caller must release. Ranges come from the top
// of the UIDs downwards and then round again, so that each rests between uses.
func (u *UIDs) LeaseRange() (*Range, error) { return u.LeaseRanges(1) }

// LeaseRanges is LeaseRange for count times as many UIDs in a row.
func (u *UIDs) LeaseRanges(count uint16) (*Range, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	size := uint32(max(count, 1)) * uidBlock
	slots := (u.end - u.first) / size
	for range slots {
		r := &Range{first: u.first + (slots-1-u.ranges%slots)*size, size: size, from: u}
		u.ranges++
		if slices.ContainsFunc(r.blocks(), func(first uint32) bool { return u.claimed[first] }) {
			continue
		}
		if err := u.lock(r.first, size); err != nil {
			return nil, err
		}
		if u.claimed[r.first] {
			for _, first := range r.blocks() {
				u.claimed[first] = true
			}
			return r, nil
		}
	}
	return nil, fmt.Errorf("no %d UIDs in a row are free from %d to %d: configure a larger range", size, u.first, u.end-1)
}

// blocks returns the first UID of each.
func (r *Range) blocks() (firsts []uint32) {
	for first := r.first; first < r.first+r.size; first += uidBlock {
		firsts = append(firsts, first)
	}
	return firsts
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
		unlock := unix.Flock_t{Type: unix.F_UNLCK, Start: int64(r.first), Len: int64(r.size)}
		// If it fails the block stays ours, and can be leased again by us alone.
		_ = unix.FcntlFlock(r.from.file.Fd(), unix.F_OFD_SETLK, &unlock)
		for _, first := range r.blocks() {
			delete(r.from.claimed, first)
		}
	})
}
