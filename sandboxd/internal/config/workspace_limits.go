package config

import (
	"cmp"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// minWorkspaceMemory is enough to start one.
const minWorkspaceMemory = 32 * api.MiB

const year = api.Duration(365 * 24 * time.Hour)

// optionalLimits is how many dimensions, at the end, may be zero for no limit.
const optionalLimits = 2

func workspaceDimensions(l api.WorkspaceLimits) [9]dimension {
	const second, huge = int64(time.Second), int64(1024 * api.TiB)
	return [...]dimension{
		{"memory", "limits.memory_bytes", int64(l.Memory), int64(minWorkspaceMemory), huge, showSize},
		{"disk", "limits.disk_bytes", int64(l.Disk), int64(api.MiB), huge, showSize},
		{"inodes", "limits.inodes", int64(l.Inodes), 64, 1 << 30, showCount},
		{"processes", "limits.processes", int64(l.Processes), 16, 1 << 22, showCount},
		{"lifetime", "limits.lifetime_ms", int64(l.Lifetime), second, int64(year), showDuration},
		{"idle", "limits.idle_ms", int64(l.Idle), second, int64(year), showDuration},
		{"cpu_weight", "limits.cpu_weight", int64(l.CPUWeight), 1, 10_000, showCount},
		{"cpu_percent", "limits.cpu_percent", int64(l.CPUPercent), 1, 100_000, showCount},
		{"stop_after", "limits.stop_after_ms", int64(l.StopAfter), second, int64(year), showDuration},
	}
}

// Resolve checks the limits that a request asks for, and fills in the rest from
// inherited, which is zero unless this is a fork, and then from the defaults. No
// field of the result is above its maximum. An error is an *api.Error.
func (w Workspaces) Resolve(asked, inherited api.WorkspaceLimits) (api.WorkspaceLimits, error) {
	most := workspaceDimensions(w.Max)
	for i, d := range workspaceDimensions(asked) {
		if fault := d.fault(cmp.Or(most[i].value, d.most)); fault != "" && d.value != 0 {
			return api.WorkspaceLimits{}, refuse.Invalid(d.field, "%s", fault)
		}
	}
	return w.complete(asked, inherited), nil
}

// complete fills in what is not asked for, within the maximums.
func (w Workspaces) complete(asked, inherited api.WorkspaceLimits) api.WorkspaceLimits {
	return firstSet(asked, w.Clamp(firstSet(inherited, w.Default)))
}

func firstSet(a, b api.WorkspaceLimits) api.WorkspaceLimits {
	return api.WorkspaceLimits{
		Memory: cmp.Or(a.Memory, b.Memory), Disk: cmp.Or(a.Disk, b.Disk), Inodes: cmp.Or(a.Inodes, b.Inodes),
		Processes: cmp.Or(a.Processes, b.Processes), Lifetime: cmp.Or(a.Lifetime, b.Lifetime), Idle: cmp.Or(a.Idle, b.Idle),
		CPUWeight: cmp.Or(a.CPUWeight, b.CPUWeight), CPUPercent: cmp.Or(a.CPUPercent, b.CPUPercent), StopAfter: cmp.Or(a.StopAfter, b.StopAfter),
	}
}

// Clamp lowers limits to the maximums.
func (w Workspaces) Clamp(l api.WorkspaceLimits) api.WorkspaceLimits {
	most := w.Max
	return api.WorkspaceLimits{
		Memory: tighter(l.Memory, most.Memory), Disk: tighter(l.Disk, most.Disk), Inodes: tighter(l.Inodes, most.Inodes),
		Processes: tighter(l.Processes, most.Processes), Lifetime: tighter(l.Lifetime, most.Lifetime), Idle: tighter(l.Idle, most.Idle),
		CPUWeight: tighter(l.CPUWeight, most.CPUWeight), CPUPercent: tighter(l.CPUPercent, most.CPUPercent), StopAfter: tighter(l.StopAfter, most.StopAfter),
	}
}

// tighter takes zero for no limit.
func tighter[T cmp.Ordered](a, b T) T { return min(cmp.Or(a, b), cmp.Or(b, a)) }
