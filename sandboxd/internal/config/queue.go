package config

import (
	"maps"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	minBudget            = 16 * api.MiB
	minWeight, maxWeight = 0.001, 1000.0
	minShare, maxShare   = 0.01, 0.5
)

// Queue configures how cores and memory are shared.
type Queue struct {
	// Cores lists the CPUs for runs, and DaemonCores those for the daemon. An empty
	// list is what the other leaves, or automatic.
	Cores       []int
	DaemonCores []int
	// Memory is the budget for the limits of all that runs. Zero is automatic.
	Memory           api.Size
	MaxWaiting       int
	MaxTenantWaiting int
	BatchShare       float64
	// Weights has the tenants whose weight is not 1.
	Weights map[string]float64
}

// defaultQueue lets no tenant take more than half of the places.
func defaultQueue() Queue {
	return Queue{MaxWaiting: 20000, MaxTenantWaiting: 10000, BatchShare: 0.1}
}

// WithLiveKeys returns q with those keys from next that need no restart.
func (q Queue) WithLiveKeys(next Queue) Queue {
	next.Cores, next.DaemonCores, next.Memory = q.Cores, q.DaemonCores, q.Memory
	return next
}

func (q Queue) check(r *Faults) {
	checkCPUs(r, "queue.cores", q.Cores)
	checkCPUs(r, "queue.daemon_cores", q.DaemonCores)
	if q.Memory != 0 && q.Memory < minBudget {
		r.Add("queue.memory", "must be at least %v", minBudget)
	}
	if q.MaxWaiting < 0 {
		r.Add("queue.max_waiting", "must not be negative")
	}
	if inRange := q.BatchShare >= minShare && q.BatchShare <= maxShare; !inRange {
		r.Add("queue.batch_share", "must be from %v to %v", minShare, maxShare)
	}
	for _, tenant := range slices.Sorted(maps.Keys(q.Weights)) {
		if inRange := q.Weights[tenant] >= minWeight && q.Weights[tenant] <= maxWeight; !inRange {
			r.Add("queue.weights."+tenant, "must be from %v to %v", minWeight, maxWeight)
		}
	}
}

func checkCPUs(r *Faults, key string, cpus []int) {
	sorted := slices.Sorted(slices.Values(cpus))
	if len(sorted) > 0 && sorted[0] < 0 {
		r.Add(key, "%d is not a CPU number", sorted[0])
	}
	if len(slices.Compact(sorted)) != len(cpus) {
		r.Add(key, "a CPU is listed twice")
	}
}
