package daemon

import (
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

// uidsPerActive leaves every launched submission, of both priorities, three UIDs
// and as many again for runs.
const uidsPerActive = 12

// Capacity is what the queue shares out. It is fixed until a restart.
type Capacity struct {
	queue.Layout
	Memory api.Size
}

func (c Capacity) queueConfig(cfg config.Config) queue.Config {
	q := queue.Config{
		Cores: c.Runs, Memory: c.Memory, Weights: cfg.Queue.Weights, BatchShare: cfg.Queue.BatchShare,
		MaxWaiting: cfg.Queue.MaxWaiting, MaxTenantWaiting: cfg.Queue.MaxTenantWaiting, Workspaces: c.workspaceShare(cfg),
	}
	if uids := cfg.Boxes.UIDCount; uids > 0 {
		q.MaxActive = max(1, min(uids/uidsPerActive, queue.DefaultMaxActive(len(c.Runs))))
	}
	return q
}

// workspaceShare finds workspaces cores that no timed run has. A core is borrowed
// only if a run with the default limits can do without it.
func (c Capacity) workspaceShare(cfg config.Config) queue.Share {
	share := queue.Share{Cores: cfg.Workspaces.Cores, Memory: c.workspacePolicy(cfg).Memory, Overcommit: cfg.Workspaces.MemoryOvercommit}
	switch {
	case len(share.Cores) > 0:
	case len(c.Runs) > cfg.Limits.Default.CPUs:
		share.Borrow = true
	default:
		share.Cores = c.Daemon
	}
	return share
}

// workspacePolicy is cfg.Workspaces as it applies on this host.
func (c Capacity) workspacePolicy(cfg config.Config) config.Workspaces {
	policy, _ := cfg.Workspaces.Fit(c.Memory, cfg.Limits) // The start or the reload has checked it.
	return policy
}

// FitLimits lowers limits to what can be served, so that the status tells the
// truth and no program can outgrow the store and earn an internal error.
func (c Capacity) FitLimits(limits config.Limits, maxFile api.Size) (config.Limits, error) {
	cores := len(c.Runs)
	if limits.Default.CPUs > cores {
		return limits, fmt.Errorf("limits.default.cpus is %d, but runs have only %d cores", limits.Default.CPUs, cores)
	}
	if limits.Compile.CPUs > cores {
		return limits, fmt.Errorf("limits.compile.cpus is %d, but runs have only %d cores", limits.Compile.CPUs, cores)
	}
	limits.Max.CPUs = min(limits.Max.CPUs, cores)
	for _, l := range []*api.Limits{&limits.Max, &limits.Default, &limits.Compile} {
		l.Memory = min(l.Memory, c.Memory)
	}
	limits.Max.Output = min(limits.Max.Output, max(maxFile, api.InlineOutputBytes))
	limits.Default.Output = min(limits.Default.Output, limits.Max.Output)
	return limits, nil
}
