package numbered

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

const (
	// pollInterval is how often the file systems are asked for their free space.
	pollInterval = 10 * time.Millisecond
	// countInterval is how often files are counted even if that has not shrunk: others
	// may be freeing as much as the program takes.
	countInterval = time.Second
	// maxRest bounds the pause after a count, which is otherwise as long as the count took.
	maxRest = 250 * time.Millisecond
	// maxDoubt is how long counts may fail or drag on before the run is held to free space alone.
	maxDoubt = time.Second
)

var (
	errOverQuota = errors.New("the box is over its quota")
	errDraining  = errors.New("the run was stopped to keep the disk from filling")
)

// meter holds one run to its box's quota. The kernel cannot: its quotas need a prepared
// file system, and one file system for each box would break renames between boxes.
//
// Counting files is slow, and asking for free space is not. So the meter counts when
// enough space has gone that the box could be over. A program that keeps moving its files
// can hide them from a count, but not from the free space, which therefore has a floor.
type meter struct {
	set *Set
	box *box
	// limit is the quota, or what the box held at the start if that is more.
	limit space
	// writable are the caller's directories that the program may write to. There, only
	// what it has changed since began counts.
	writable []*os.File
	began    int64
	disks    []disk

	// possible is the last count, plus all that the disks have lost since.
	possible        space
	polled, counted time.Time
	rest            time.Duration
	// doubted is when the first count began that has not given a whole result, or zero.
	doubted time.Time
}

// disk is a file system that the program can write to.
type disk struct {
	dir    *os.File
	device uint64
	// first and last are its free space.
	first, last space
}

// newMeter needs the mounts' sources to stay open.
func (s *Set) newMeter(b *box, mounts []protocol.Mount) (*meter, error) {
	stored, err := s.stored(b)
	if err != nil {
		return nil, err
	}
	// Each run may overshoot, so a box that is never emptied could grow for ever.
	if b.overran && stored.half().exceeds(space(s.plan.Quota)) {
		return nil, refuse(api.CodeTooLarge, "box %s holds %d bytes in %d inodes, over twice what isolate.disk and isolate.inodes allow: delete files, or reset it",
			b.name, stored.Bytes, stored.Inodes)
	}
	var now unix.Timespec
	// Files get their times from this clock, which lags the exact one.
	if err := unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now); err != nil {
		return nil, os.NewSyscallError("clock_gettime", err)
	}
	m := &meter{set: s, box: b, limit: s.quota(b).atLeast(stored), began: now.Nano(), possible: stored, counted: time.Now()}
	_, err = m.addDisk(s.lock)
	for _, mount := range mounts {
		if err == nil && mount.Writable && mount.Type == string(api.MountBind) {
			var isDir bool
			if isDir, err = m.addDisk(mount.Source); isDir {
				m.writable = append(m.writable, mount.Source)
			}
		}
	}
	return m, err
}

func (m *meter) addDisk(file *os.File) (isDir bool, err error) {
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return false, os.NewSyscallError("fstat", err)
	}
	if !m.watches(stat.Dev) {
		var free space
		free, err = freeSpace(file)
		m.disks = append(m.disks, disk{dir: file, device: stat.Dev, first: free, last: free})
	}
	return stat.Mode&unix.S_IFMT == unix.S_IFDIR, err
}

func (m *meter) watches(device uint64) bool {
	return slices.ContainsFunc(m.disks, func(d disk) bool { return d.device == device })
}

func freeSpace(file *os.File) (space, error) {
	var fs unix.Statfs_t
	err := unix.Fstatfs(int(file.Fd()), &fs)
	return space{int64(fs.Bavail) * fs.Frsize, int64(fs.Ffree)}, os.NewSyscallError("fstatfs", err)
}

// watch returns why the run must stop, or nil when ctx ends.
func (m *meter) watch(ctx context.Context, threads func() ([]int, error)) error {
	ticks := time.NewTicker(pollInterval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks.C:
		}
		err := m.poll()
		due := m.possible.exceeds(m.limit) || !m.doubted.IsZero() || time.Since(m.counted) > countInterval
		if err == nil && due && time.Since(m.counted) > m.rest {
			err = m.count(ctx, threads)
		}
		if err == nil {
			err = m.checkFloor()
		}
		if err != nil {
			return err
		}
	}
}

// finish says whether a run that has ended left the box over its quota.
func (m *meter) finish() error {
	stored, err := m.set.stored(m.box)
	if err = errors.Join(err, m.poll()); stored.exceeds(m.limit) {
		return errOverQuota
	}
	// The caller's directories may be large, so they are not walked without cause.
	if err != nil || len(m.writable) == 0 || !m.possible.exceeds(m.limit) {
		return err
	}
	return m.count(context.Background(), func() ([]int, error) { return nil, nil })
}

func (m *meter) poll() error {
	m.polled = time.Now()
	for i := range m.disks {
		d := &m.disks[i]
		free, err := freeSpace(d.dir)
		if err != nil {
			return err
		}
		m.possible, d.last = m.possible.plus(d.last.minus(free).atLeast(space{})), free
	}
	return nil
}

// checkFloor cannot tell who took the space, so its error is a fault and no verdict.
func (m *meter) checkFloor() error {
	for _, d := range m.disks {
		allowed, why := d.first.half(), "which is over half of what was free"
		if !m.doubted.IsZero() && time.Since(m.doubted) > maxDoubt {
			allowed, why = allowed.atMost(space(m.set.plan.Quota)), "and the program's files could not be counted"
		}
		if lost := d.first.minus(d.last); lost.exceeds(allowed.atLeast(m.limit)) {
			return fmt.Errorf("%w: %d bytes and %d inodes went during it, %s", errDraining, max(lost.Bytes, 0), max(lost.Inodes, 0), why)
		}
	}
	return nil
}

// count returns why the run must stop. A count that merely fails leaves the meter in doubt.
func (m *meter) count(ctx context.Context, threads func() ([]int, error)) error {
	began, before := time.Now(), m.possible
	if m.doubted.IsZero() {
		m.doubted = began
	}
	t := tally{seen: map[inode]bool{}}
	err := m.eachFile(threads, func(file *unix.Stat_t, counts bool) error {
		if counts {
			t.add(file)
		}
		if t.exceeds(m.limit) {
			return errOverQuota
		}
		// The program decides how long a count takes, so the floor must hold meanwhile.
		if time.Since(m.polled) > pollInterval {
			return errors.Join(ctx.Err(), m.poll(), m.checkFloor())
		}
		return nil
	})
	m.counted, m.rest = time.Now(), min(time.Since(began), maxRest)
	switch {
	case errors.Is(err, errOverQuota):
		return errOverQuota
	case errors.Is(err, errDraining):
		return m.checkFloor()
	case err == nil:
		m.possible, m.doubted = t.plus(m.possible.minus(before)), time.Time{}
	}
	return nil
}

// eachFile shows every file that may be the program's, and says which count against it.
func (m *meter) eachFile(threads func() ([]int, error), see func(file *unix.Stat_t, counts bool) error) error {
	errs := []error{m.set.walkTrees(m.box, everyNode(func(n *node) error { return see(&n.Stat_t, true) }))}
	for _, dir := range m.writable {
		errs = append(errs, walkBelow(int(dir.Fd()), everyNode(func(n *node) error {
			return see(&n.Stat_t, n.Uid == m.box.BoxUID && n.Ctim.Nano() >= m.began)
		})))
	}
	ids, err := threads()
	return errors.Join(append(errs, err, eachHeld(ids, func(file *unix.Stat_t) error {
		return see(file, file.Nlink == 0 && file.Uid == m.box.BoxUID && m.watches(file.Dev))
	}))...)
}
