package retention

import (
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Amount counts things and their bytes.
type Amount struct {
	Count int
	Bytes api.Size
}

func (a *Amount) add(size api.Size) { a.Count, a.Bytes = a.Count+1, a.Bytes+size }

// Kept is what a sweep left. A file is in one of the three kinds only.
type Kept struct {
	RecordFiles, BuildFiles, LooseFiles Amount
	// Builds are the cache's entries, without their files.
	Builds Amount
}

// Removed counts what sweeps have taken.
type Removed struct {
	Records, Builds int
	Files           Amount
}

// Stats describes the state directory.
type Stats struct {
	// Kept, LastSweep and SweepTime are from the last sweep that succeeded.
	Kept      Kept
	LastSweep time.Time
	SweepTime time.Duration
	// Removed, Sweeps and FailedSweeps count from the daemon's start.
	Removed              Removed
	Sweeps, FailedSweeps int
	// These are of the moment.
	RecordBytes, DiskFree, DiskTotal, DiskReserve api.Size
}

// Stats scans nothing, and does not wait for a sweep.
func (k *Keeper) Stats() Stats {
	k.mu.Lock()
	stats := k.stats
	k.mu.Unlock()
	if space, err := k.cfg.Store.Space(); err == nil {
		stats.DiskFree, stats.DiskTotal, stats.DiskReserve = space.Free, space.Total, space.Reserve
	}
	stats.RecordBytes = k.cfg.Records.Size()
	return stats
}

func (k *Keeper) count(s *sweep, err error) {
	if s.removed != (Removed{}) {
		k.cfg.Log.Info("swept", "records", s.removed.Records, "builds", s.removed.Builds,
			"files", s.removed.Files.Count, "file_bytes", int64(s.removed.Files.Bytes))
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	stats := &k.stats
	stats.Sweeps++
	stats.Removed.Records += s.removed.Records
	stats.Removed.Builds += s.removed.Builds
	stats.Removed.Files.Count += s.removed.Files.Count
	stats.Removed.Files.Bytes += s.removed.Files.Bytes
	if err != nil {
		stats.FailedSweeps++
		return
	}
	stats.Kept, stats.LastSweep, stats.SweepTime = s.kept, s.now, time.Since(s.now)
}
