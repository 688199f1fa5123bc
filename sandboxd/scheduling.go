package main

import (
	"cmp"
	"fmt"
	"os"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

// uidsPerActive leaves every launched submission, of both priorities, three UIDs
// and as many again for runs.
const uidsPerActive = 12

// startingCPUs remembers the affinity mask, which the daemon narrows before any reload.
var startingCPUs = sync.OnceValues(queue.HostCores)

// capacity is what the queue shares out. It is fixed until a restart.
type capacity struct {
	queue.Layout
	memory api.Size
}

func measureCapacity(cfg config.Queue, workspaceCores []int) (c capacity, err error) {
	root := os.DirFS("/")
	allowed, err := startingCPUs()
	if err != nil {
		return c, err
	}
	if c.Layout, err = queue.PlanLayout(root, allowed, cfg.Cores, cfg.DaemonCores, workspaceCores); err != nil {
		return c, err
	}
	available, err := queue.AvailableMemory(root)
	if err != nil {
		return c, err
	}
	if cfg.Memory > available {
		return c, fmt.Errorf("queue.memory is %v, but the host and the daemon's cgroups allow only %v", cfg.Memory, available)
	}
	c.memory = cmp.Or(cfg.Memory, queue.DefaultBudget(available))
	return c, nil
}

func (c capacity) queueConfig(cfg config.Config) queue.Config {
	q := queue.Config{
		Cores: c.Runs, Memory: c.memory, Weights: cfg.Queue.Weights, BatchShare: cfg.Queue.BatchShare,
		MaxWaiting: cfg.Queue.MaxWaiting, MaxTenantWaiting: cfg.Queue.MaxTenantWaiting, Workspaces: c.workspaceShare(cfg),
	}
	if uids := cfg.Boxes.UIDCount; uids > 0 {
		q.MaxActive = max(1, min(uids/uidsPerActive, queue.DefaultMaxActive(len(c.Runs))))
	}
	return q
}

// workspaceShare finds workspaces cores that no timed run has. A core is borrowed
// only if a run with the default limits can do without it.
func (c capacity) workspaceShare(cfg config.Config) queue.Share {
	share := queue.Share{Cores: cfg.Workspaces.Cores, Memory: c.workspacePolicy(cfg).Memory}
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
func (c capacity) workspacePolicy(cfg config.Config) config.Workspaces {
	policy, _ := cfg.Workspaces.Fit(c.memory, cfg.Limits) // The start or the reload has checked it.
	return policy
}
