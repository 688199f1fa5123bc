package isolate

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// The default range lies above those of systemd and of /etc/subuid, and below
// 2^31, where some programs take a UID for negative.
const (
	DefaultFirstUID = 1_900_000_000
	DefaultUIDCount = 1 << 20
)

const (
	// leasePath is shared by every process on the host that makes boxes. A lock
	// on byte N of it is the claim to UID N, and ends with the last holder.
	leasePath = "/run/sandboxd-uids.lock"
	// uidBlock is how many UIDs are claimed from the host at a time.
	uidBlock = 1024
	// minUID keeps a mistyped range away from root, system and login accounts.
	minUID = 65536
)

// UIDConfig is a range of UIDs, also used as GIDs, that nothing else on the host
// uses. Zero fields take the defaults.
type UIDConfig struct {
	First, Count uint32
}

// UIDs leases UIDs that no other holder on the host has. It is safe for concurrent use.
type UIDs struct {
	first, end uint32
	file       *os.File

	mu sync.Mutex
	// free is a queue, so that a UID rests as long as possible between uses.
	free    []uint32
	claimed map[uint32]bool // by the first UID of each block
	leased  int
	// ranges counts the blocks that LeaseRange has tried.
	ranges uint32
}

// OpenUIDs claims a first part of the range. Several processes can share one range.
func OpenUIDs(cfg UIDConfig) (*UIDs, error) {
	if cfg.First == 0 {
		cfg.First = DefaultFirstUID
	}
	if cfg.Count == 0 {
		cfg.Count = DefaultUIDCount
	}
	if cfg.First < minUID || uint64(cfg.First)+uint64(cfg.Count) > math.MaxInt32 {
		return nil, fmt.Errorf("the %d UIDs from %d do not lie between %d and %d", cfg.Count, cfg.First, minUID, math.MaxInt32)
	}
	file, err := os.OpenFile(leasePath, os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, fmt.Errorf("lease UIDs: %w", err)
	}
	u := &UIDs{first: cfg.First, end: cfg.First + cfg.Count, file: file, claimed: map[uint32]bool{}}
	if err := u.claimBlock(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return u, nil
}

func (u *UIDs) claimBlock() error {
	for first := u.first; first < u.end; first += uidBlock {
		if u.claimed[first] {
			continue
		}
		if err := u.tryBlock(first); err != nil || u.claimed[first] {
			return err
		}
	}
	return fmt.Errorf("all UIDs from %d to %d are taken: configure a larger range", u.first, u.end-1)
}

// tryBlock claims a block unless another process has it.
func (u *UIDs) tryBlock(first uint32) error {
	count := min(uidBlock, u.end-first)
	if err := u.lock(first, count); err != nil || !u.claimed[first] {
		return err
	}
	for i := range count {
		u.free = append(u.free, first+i)
	}
	return nil
}

// lock marks a block as claimed, unless another process has it.
func (u *UIDs) lock(first, count uint32) error {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: int64(first), Len: int64(count)}
	err := unix.FcntlFlock(u.file.Fd(), unix.F_OFD_SETLK, &lock)
	if err == unix.EAGAIN || err == unix.EACCES {
		return nil
	} else if err != nil {
		return &os.PathError{Op: "lock", Path: leasePath, Err: err}
	}
	u.claimed[first] = true
	return nil
}

// LeaseAgain is Lease, but returns uid if that is in the range and nobody on the host has it.
func (u *UIDs) LeaseAgain(uid uint32) (*User, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if first := uid - (uid-u.first)%uidBlock; u.Contains(uid) && !u.claimed[first] {
		if err := u.tryBlock(first); err != nil {
			return nil, err
		}
	}
	if i := slices.Index(u.free, uid); i > 0 {
		u.free[0], u.free[i] = uid, u.free[0]
	}
	return u.leaseNext()
}

// Lease returns a user that the caller must release.
func (u *UIDs) Lease() (*User, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.leaseNext()
}

func (u *UIDs) leaseNext() (*User, error) {
	if len(u.free) == 0 {
		if err := u.claimBlock(); err != nil {
			return nil, err
		}
	}
	user := &User{uid: u.free[0], from: u}
	u.free = u.free[1:]
	u.leased++
	return user, nil
}

// Leased counts the users that are in use.
func (u *UIDs) Leased() int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.leased
}

// Contains reports whether uid lies in the range.
func (u *UIDs) Contains(uid uint32) bool { return uid >= u.first && uid < u.end }

// Close gives the claims back to the host. Close every Pool first.
func (u *UIDs) Close() error { return u.file.Close() }

// User is a leased UID and the GID of the same number.
type User struct {
	uid  uint32
	from *UIDs
	// Guarded by from.mu.
	released bool
	boxes    int
}

// UID returns the number.
func (u *User) UID() uint32 { return u.uid }

// Release ends the lease. The UID is leased again only after every box that
// used it has been torn down. Further calls do nothing.
func (u *User) Release() {
	u.from.mu.Lock()
	defer u.from.mu.Unlock()
	if !u.released {
		u.released = true
		u.freeIfUnused()
	}
}

func (u *User) enterBox() error {
	u.from.mu.Lock()
	defer u.from.mu.Unlock()
	if u.released {
		return fmt.Errorf("the lease of UID %d has been released", u.uid)
	}
	u.boxes++
	return nil
}

func (u *User) leaveBox() {
	u.from.mu.Lock()
	defer u.from.mu.Unlock()
	u.boxes--
	u.freeIfUnused()
}

func (u *User) freeIfUnused() {
	if u.released && u.boxes == 0 {
		u.from.free = append(u.from.free, u.uid)
		u.from.leased--
	}
}
