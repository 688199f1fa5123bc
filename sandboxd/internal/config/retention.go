package config

import (
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	day = 24 * time.Hour
	// maxDays is a century, well within a time.Duration.
	maxDays = 36500
	// minSweepInterval keeps a slip of the unit from making sweeps run without pause.
	minSweepInterval = 100 * time.Millisecond
)

// Retention says how long, and how much, the state directory keeps.
type Retention struct {
	// Interval is the time between sweeps.
	Interval time.Duration
	// Grace is how long after its last use a file is safe from every sweep.
	Grace time.Duration
	// Reserve is the free disk space that uploads and outputs may not take.
	Reserve api.Size
	// Records bounds finished submissions, and RecordFiles the files that they need.
	Records     Bound    `key:"records_"`
	RecordFiles api.Size `key:"record_files_size"`
	// Files bounds the files that neither a record nor a cached build needs.
	Files  Bound `key:"files_"`
	Builds Bound `key:"builds_"`
}

// Bound limits one kind of thing by the age of each and the size of all.
type Bound struct {
	Age  time.Duration
	Size api.Size
}

func defaultRetention() Retention {
	return Retention{
		Interval: 10 * time.Minute, Grace: 15 * time.Minute, Reserve: 256 * api.MiB,
		Records: Bound{Age: 730 * day, Size: 16 * api.GiB}, RecordFiles: 256 * api.GiB,
		Files:  Bound{Age: 7 * day, Size: 16 * api.GiB},
		Builds: Bound{Age: 30 * day, Size: 8 * api.GiB},
	}
}

type retentionTable struct {
	Interval        text `toml:"interval"`
	Grace           text `toml:"grace"`
	Reserve         text `toml:"reserve"`
	RecordsAge      text `toml:"records_age"`
	RecordsSize     text `toml:"records_size"`
	RecordFilesSize text `toml:"record_files_size"`
	FilesAge        text `toml:"files_age"`
	FilesSize       text `toml:"files_size"`
	BuildsAge       text `toml:"builds_age"`
	BuildsSize      text `toml:"builds_size"`
}

func (t retentionTable) retention(r *report, base Retention) Retention {
	bound := func(kind string, age, size text, base Bound) Bound {
		return Bound{
			Age:  age.age(r, "retention."+kind+"_age", base.Age),
			Size: size.size(r, "retention."+kind+"_size", base.Size),
		}
	}
	c := Retention{
		Interval:    t.Interval.age(r, "retention.interval", base.Interval),
		Grace:       t.Grace.age(r, "retention.grace", base.Grace),
		Reserve:     t.Reserve.size(r, "retention.reserve", base.Reserve),
		Records:     bound("records", t.RecordsAge, t.RecordsSize, base.Records),
		RecordFiles: t.RecordFilesSize.size(r, "retention.record_files_size", base.RecordFiles),
		Files:       bound("files", t.FilesAge, t.FilesSize, base.Files),
		Builds:      bound("builds", t.BuildsAge, t.BuildsSize, base.Builds),
	}
	if c.Interval > 0 && c.Interval < minSweepInterval {
		r.add("retention.interval", "must be at least %v", minSweepInterval)
	}
	return c
}

// age is a duration that may also be a whole number of days, as in "30d".
func (t text) age(r *report, key string, unset time.Duration) time.Duration {
	number, inDays := strings.CutSuffix(t.value, "d")
	if !inDays {
		return time.Duration(t.duration(r, key, api.Duration(unset)))
	}
	days, err := strconv.Atoi(number)
	if err != nil || days < 1 || days > maxDays {
		r.add(key, "%.40q is not a whole number of days from 1d to %dd", t.value, maxDays)
		return unset
	}
	return time.Duration(days) * day
}
