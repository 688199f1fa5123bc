package config

import (
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// minSweepInterval keeps a slip of the unit from making sweeps run without pause.
const minSweepInterval = 100 * time.Millisecond

// Retention says how long, and how much, the state directory keeps.
type Retention struct {
	// Interval is the time between sweeps.
	Interval time.Duration
	// Grace is how long after its last use a file is safe from every sweep.
	Grace time.Duration
	// Reserve is the free disk space that uploads and outputs may not take.
	Reserve api.Size
	// These bound finished submissions, and the files that they need.
	RecordsAge                   time.Duration
	RecordsSize, RecordFilesSize api.Size
	// These bound the files that neither a record nor a cached build needs.
	FilesAge  time.Duration
	FilesSize api.Size
	// These bound the build cache.
	BuildsAge  time.Duration
	BuildsSize api.Size
}

func defaultRetention() Retention {
	return Retention{
		Interval: 10 * time.Minute, Grace: 15 * time.Minute, Reserve: 256 * api.MiB,
		RecordsAge: 730 * day, RecordsSize: 16 * api.GiB, RecordFilesSize: 256 * api.GiB,
		FilesAge: 7 * day, FilesSize: 16 * api.GiB,
		BuildsAge: 30 * day, BuildsSize: 8 * api.GiB,
	}
}
