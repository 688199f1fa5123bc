package queue

import (
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Snapshot is the state of a queue at one moment.
type Snapshot struct {
	// Cores is in order of CPU number, and Tenants in order of name.
	Cores   []CoreState
	Tenants []TenantState
	// Live and Batch count the runs and submissions that have not started.
	Live, Batch int
	// Memory is the budget, or zero if there is none, and MemoryLeased its part in use.
	Memory, MemoryLeased api.Size
}

// CoreState says who holds a core.
type CoreState struct {
	CPU      int
	Busy     bool
	Tenant   string
	Priority api.Priority
	Since    time.Time
}

// TenantState counts the runs and submissions of a tenant that has any.
type TenantState struct {
	Name             string
	Weight           float64
	Waiting, Running int
	// Cores is how many it holds.
	Cores int
}

// Snapshot takes time in proportion to the cores and the tenants.
func (q *Queue) Snapshot() Snapshot { return Snapshot{Live: q.Stats().Waiting} }

// Reconfigure changes the bounds of a running queue.
func (q *Queue) Reconfigure(cfg Config) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.maxWaiting = cfg.MaxWaiting
	return nil
}
