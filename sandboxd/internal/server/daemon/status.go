package daemon

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server/metrics"
)

// statusSource returns the function that describes the daemon as it is at each call.
func (d *daemon) statusSource(ready func() bool) (func(viewer owner.ID) api.HostStatus, error) {
	var host unix.Utsname
	if err := unix.Uname(&host); err != nil {
		return nil, fmt.Errorf("uname: %w", err)
	}
	fixed := api.HostStatus{
		Version:  d.version,
		Kernel:   unix.ByteSliceToString(host.Release[:]),
		Cgroup:   d.started.Cgroup,
		Enforced: d.enforced,
		MaxFile:  d.Config.Files.MaxSize,
		UIDs:     api.UIDRange{First: d.started.FirstUID, Count: d.started.UIDCount},
	}
	if err := d.runner.NoCounter; err != nil {
		fixed.InstructionCounter.Reason = err.Error()
	} else {
		fixed.InstructionCounter.Available = true
	}
	// On cgroup v1, counting walks the host's whole hierarchy.
	dying := metrics.Cached(func() (int, error) {
		counts, err := d.monitor.Count(true)
		if err != nil {
			d.log.Warn("cannot count dying cgroups", "error", err)
		}
		return counts.DyingCgroups, err
	})
	return func(viewer owner.ID) api.HostStatus {
		status := fixed
		status.Boxes.DyingCgroups, _ = dying() // A failure is logged above, and must not hide the rest.
		runs := d.current.Load().judge.Runner
		status.Ready, status.Defaults, status.Maximums, status.Seccomp = ready(), runs.Limits.Default, runs.Limits.Max, runs.Policies.Names()
		work := d.queue.Snapshot(viewer)
		boxes, _ := d.monitor.Count(false) // Without the monitor, the server is about to be killed.
		status.Cores = coreStatus(work.Cores)
		status.Queue = api.QueueStatus{Waiting: work.Live + work.Batch, Live: work.Live, Batch: work.Batch, BatchShare: work.BatchShare}
		status.Queue.Tenants, status.Queue.MoreTenants = busiest(work.Tenants)
		status.Memory = api.MemoryStatus{Budget: work.Memory, Admitted: work.MemoryLeased}
		held := work.Workspaces
		status.Workspaces = api.WorkspaceStatus{
			Count: d.workspaces.Count(), Running: held.Count, Memory: held.Memory, MaxMemory: held.MaxMemory, CPUs: append([]int{}, held.CPUs...),
		}
		status.Boxes.Ready, status.Boxes.Active, status.Boxes.LeasedUIDs = boxes.Ready, boxes.Active, boxes.LeasedUIDs
		status.Warming = d.builder.Warming()
		return status
	}, nil
}

func coreStatus(cores []queue.CoreState) api.CoreStatus {
	status := api.CoreStatus{Total: len(cores)}
	for _, core := range cores {
		use := api.CoreUse{CPU: core.CPU, Workspaces: core.Borrowed}
		if core.Busy {
			status.Busy++
			use.Busy, use.Tenant, use.Held = true, core.Tenant, api.Duration(time.Since(core.Since))
		}
		status.Each = append(status.Each, use)
	}
	return status
}

// busiest returns the tenants with the most work, and how many it left out. It reorders tenants.
func busiest(tenants []queue.TenantState) (loads []api.TenantLoad, more int) {
	slices.SortFunc(tenants, func(a, b queue.TenantState) int {
		return cmp.Or(cmp.Compare(b.Waiting+b.Running, a.Waiting+a.Running), cmp.Compare(b.Running, a.Running), cmp.Compare(a.Name, b.Name))
	})
	loads = make([]api.TenantLoad, min(len(tenants), api.MaxStatusTenants))
	for i := range loads {
		loads[i] = api.TenantLoad{Tenant: tenants[i].Name, Waiting: tenants[i].Waiting, Running: tenants[i].Running}
	}
	return loads, len(tenants) - len(loads)
}
