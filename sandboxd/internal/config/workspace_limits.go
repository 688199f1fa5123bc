package config

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

const (
	// workingMemory is what a full disk must leave for the init and a command that deletes files.
	workingMemory      = 16 * api.MiB
	minWorkspaceMemory = 2 * workingMemory
)

func workspaceDimensions(l api.WorkspaceLimits) [6]dimension {
	const (
		second, year = int64(time.Second), int64(365 * 24 * time.Hour)
		huge         = int64(1024 * api.TiB)
	)
	return [...]dimension{
		{"memory", "limits.memory_bytes", int64(l.Memory), int64(minWorkspaceMemory), huge, showSize},
		{"disk", "limits.disk_bytes", int64(l.Disk), int64(api.MiB), huge, showSize},
		{"inodes", "limits.inodes", int64(l.Inodes), 64, 1 << 30, showCount},
		{"processes", "limits.processes", int64(l.Processes), 16, 1 << 22, showCount},
		{"lifetime", "limits.lifetime_ms", int64(l.Lifetime), second, year, showDuration},
		{"idle", "limits.idle_ms", int64(l.Idle), second, year, showDuration},
	}
}

// Resolve checks the limits that a request asks for, and fills in the rest from
// inherited, which is zero unless this is a fork, and then from the defaults. No
// field of the result is zero or above its maximum. An error is an *api.Error.
func (w Workspaces) Resolve(asked, inherited api.WorkspaceLimits) (api.WorkspaceLimits, error) {
	most := workspaceDimensions(w.Max)
	for i, d := range workspaceDimensions(asked) {
		if fault := d.fault(most[i].value); fault != "" && d.value != 0 {
			return api.WorkspaceLimits{}, refuse.Invalid(d.field, "%s", fault)
		}
	}
	limits := w.complete(asked, inherited)
	if fault := diskFault(limits); fault != "" {
		return api.WorkspaceLimits{}, refuse.Invalid("limits.disk_bytes", "%s", fault)
	}
	return limits, nil
}

// complete fills in what is not asked for, within the maximums. Of memory and disk,
// one that is not asked for makes way for the other.
func (w Workspaces) complete(asked, inherited api.WorkspaceLimits) api.WorkspaceLimits {
	memory, disk := cmp.Or(inherited.Memory, w.Default.Memory), cmp.Or(inherited.Disk, w.Default.Disk)
	// forProcesses is the memory that would be left for processes when the disk is full.
	forProcesses := max(memory-disk, workingMemory)
	if asked.Disk != 0 {
		memory = max(memory, min(asked.Disk, w.Max.Disk)+forProcesses)
	}
	memory = cmp.Or(asked.Memory, min(memory, w.Max.Memory))
	if inherited.Disk != 0 {
		forProcesses = workingMemory // The parent's files have to fit.
	}
	disk = min(disk, w.Max.Disk, memory-min(forProcesses, max(memory/2, workingMemory)))
	return api.WorkspaceLimits{
		Memory:    memory,
		Disk:      cmp.Or(asked.Disk, max(disk, api.MiB)),
		Inodes:    cmp.Or(asked.Inodes, min(cmp.Or(inherited.Inodes, w.Default.Inodes), w.Max.Inodes)),
		Processes: cmp.Or(asked.Processes, min(cmp.Or(inherited.Processes, w.Default.Processes), w.Max.Processes)),
		Lifetime:  cmp.Or(asked.Lifetime, min(cmp.Or(inherited.Lifetime, w.Default.Lifetime), w.Max.Lifetime)),
		Idle:      cmp.Or(asked.Idle, min(cmp.Or(inherited.Idle, w.Default.Idle), w.Max.Idle)),
	}
}

// diskFault says why the disk does not fit in the memory, or returns "".
func diskFault(l api.WorkspaceLimits) string {
	if l.Disk <= l.Memory-workingMemory {
		return ""
	}
	return fmt.Sprintf("a workspace's files are kept in its memory, so %s of disk and %v for processes must fit in the memory limit of %s",
		showSize(int64(l.Disk)), workingMemory, showSize(int64(l.Memory)))
}
