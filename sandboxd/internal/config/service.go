package config

import (
	_ "embed"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// MaxDrainTimeout bounds Service.DrainTimeout.
const MaxDrainTimeout = time.Hour

//go:embed config.toml
var defaultFile string

// DefaultFile returns the commented file that shows every key with its default.
func DefaultFile() string { return defaultFile }

// Service configures how the daemon stops.
type Service struct {
	// DrainTimeout is how long running work may go on once the daemon is told to stop.
	DrainTimeout time.Duration
}

type serviceTable struct {
	DrainTimeout text `toml:"drain_timeout"`
}

func (t serviceTable) service(r *report, base Service) Service {
	const key = "service.drain_timeout"
	drain := time.Duration(t.DrainTimeout.duration(r, key, api.Duration(base.DrainTimeout)))
	if drain > MaxDrainTimeout {
		r.add(key, "must be at most %v", MaxDrainTimeout)
	}
	return Service{DrainTimeout: drain}
}
