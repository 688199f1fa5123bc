package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/wire"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/disk"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/launcher"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/workspace/overlay"
)

const (
	systemd = "/lib/systemd/systemd"
	// fullRanges is how many workspaces the UIDs must have room for, if each is to get all of disk.StoredIDs.
	fullRanges = 256
	// privateAge is how long a list of the host's private files serves workspaces that start again.
	privateAge = time.Hour
)

// Run starts a container.
func (h *Host) Run(ctx context.Context, q protocol.StartWorkspace) (protocol.Handle, error) {
	// Root cannot do without overlays on ID-mapped mounts. Only a try tells whether the kernel has them.
	mapOwners := q.Superuser || !h.unmapped.Load()
	handle, err := h.run(ctx, q, mapOwners)
	if mapOwners && !q.Superuser && errors.Is(err, unix.EINVAL) && !h.mapped.Load() {
		mapOwners = false
		handle, err = h.run(ctx, q, mapOwners)
	}
	if err == nil {
		h.mapped.CompareAndSwap(false, mapOwners)
		h.unmapped.CompareAndSwap(false, !mapOwners)
	}
	return handle, err
}

func (h *Host) run(ctx context.Context, q protocol.StartWorkspace, mapOwners bool) (protocol.Handle, error) {
	c := &Container{superuser: q.Superuser, boots: q.Boot, live: &h.live}
	err := h.admit(q)
	if err == nil {
		err = h.WithRoot(q.Setup, "", func(setup *monitor.Setup, root *rootfs.Root) error {
			if err := h.findFilters(c, setup, q.Policy); err != nil {
				return err
			}
			return h.build(ctx, c, q, root, mapOwners)
		})
	}
	if err == nil {
		c.disk.Mounted()
		err = c.startFirst(ctx)
	}
	if err != nil {
		if cleanupErr := c.Release(); cleanupErr != nil {
			return 0, refuse(protocol.NotStopped, "%v", errors.Join(err, cleanupErr))
		}
		if refusal, ok := errors.AsType[*wire.Error](explainDisk(err, q.Limits)); ok {
			return 0, refusal
		}
		return 0, fmt.Errorf("start a workspace: %w", err)
	}
	return h.Handles.Add(c)
}

// admit counts the container, and holds it against the plan.
func (h *Host) admit(q protocol.StartWorkspace) error {
	plan := h.Plan().Workspaces
	switch {
	case h.live.Add(1) > int64(plan.MaxCount), q.Superuser && !plan.AllowRoot, len(q.CPUs) == 0, q.SharedMemory < q.Limits.Memory,
		q.Boot && (!plan.AllowBoot || !q.Superuser || q.Policy != ""):
		return errBeyondPlan
	case q.Boot && h.Cgroups.Version() != cgroups.V2:
		return refuse(api.CodeInvalidRequest, "boot needs cgroup v2, since v1 cannot safely hand a part of its tree to a workspace, and this host uses v1")
	}
	return errors.Join(h.checkLimits(q.Limits), monitor.CheckCPUs(q.CPUs, plan.CPUs), h.broken)
}

func (h *Host) checkLimits(l protocol.WorkspaceLimits) error {
	plan := h.Plan().Workspaces
	most := plan.Max
	if min(l.Memory, l.Disk, int64(l.Inodes), int64(l.Processes), int64(l.CPUWeight), int64(plan.MaxCount)) <= 0 ||
		l.Memory > most.Memory || l.Disk > most.Disk || l.Inodes > most.Inodes || l.Processes > most.Processes || l.CPUWeight > most.CPUWeight ||
		most.CPUPercent > 0 && (l.CPUPercent <= 0 || l.CPUPercent > most.CPUPercent) {
		return errBeyondPlan
	}
	return nil
}

func (h *Host) findFilters(c *Container, setup *monitor.Setup, policy string) (err error) {
	if c.ownFilter, err = h.userFilter(); err != nil {
		return err
	}
	switch c.filter = c.ownFilter; {
	case policy != "":
		if c.filter, err = setup.Filter(policy); err == nil {
			c.filter = c.filter.Unsupervised()
		}
	case c.boots:
		c.filter, err = h.bootFilter()
	case c.superuser:
		c.filter, err = h.rootFilter()
	}
	c.setID = c.superuser && policy == ""
	return err
}

func (h *Host) build(ctx context.Context, c *Container, q protocol.StartWorkspace, host *rootfs.Root, mapOwners bool) (err error) {
	c.ids.Count = isolate.RangeSize
	if h.Plan().UIDCount >= fullRanges*disk.StoredIDs {
		c.ids.Count = disk.StoredIDs
	}
	if c.uids, err = h.UIDs.LeaseRanges(uint16(c.ids.Count / isolate.RangeSize)); err != nil {
		return err
	}
	c.ids.First = c.uids.First()
	plan := launcher.Plan{
		Root:     overlay.Plan{IDs: c.ids, MapsOwners: mapOwners, Superuser: q.Superuser, Fresh: q.Fresh, Memory: q.Limits.Memory},
		Loopback: q.Loopback, Boot: q.Boot, Limits: q.Limits, CPUs: q.CPUs,
	}
	var firstID uint32
	if !mapOwners {
		firstID = c.ids.First
	}
	if c.disk, err = h.disks.Use(ctx, q.Disk, caps(q.Limits), firstID); err != nil {
		return err
	}
	if c.group, err = h.pool.New(ctx, q); err == nil && q.Boot {
		err = c.group.Delegate(int(c.ids.Host(0)))
	}
	if err != nil {
		return err
	}
	plan.Cgroup, plan.CgroupDir = c.group.Container()
	if !q.Fresh && !c.disk.OnImage {
		plan.Root.Private = h.private.recall(host)
	}
	found, err := h.launch(ctx, c, plan, host)
	if found != nil && plan.Root.Private == nil {
		h.private.remember(host, found)
	}
	return err
}

func (h *Host) launch(ctx context.Context, c *Container, plan launcher.Plan, host *rootfs.Root) (*overlay.Private, error) {
	var files launcher.Files
	var launched launcher.Launched
	var err error
	if !c.disk.OnImage {
		files.Host, err = host.Clone()
	}
	if err == nil {
		files.Layers, err = c.disk.Mounts()
	}
	if err == nil {
		files.Keeper, err = c.group.KeeperEntry()
	}
	if err == nil {
		c.control, files.Control, err = wire.Pair(unix.SOCK_SEQPACKET)
	}
	if err == nil {
		launched, err = h.spawner.Launch(ctx, plan, files)
	}
	helper.CloseAll(append(append(files.Layers, files.Keeper...), files.Host, files.Control)...)
	if err != nil {
		return nil, err
	}
	defer helper.CloseAll(launched.Init)
	defer context.AfterFunc(ctx, func() { _ = c.control.Close() })()
	text := make([]byte, 4096)
	if n, _, _, err := wire.Receive(c.control, text, 0); err != nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("wait for init: %w", err))
	} else if string(text[:n]) != initReady {
		return nil, fmt.Errorf("init says %q", text[:n])
	}
	// Nothing else runs yet that could change these paths.
	inInit := fmt.Sprintf("/proc/self/fd/%d/", launched.Init.Fd())
	if c.network, err = os.Open(inInit + "ns/net"); err == nil {
		c.terminals, err = os.OpenFile(inInit+"root/dev/pts", unix.O_PATH|unix.O_DIRECTORY, 0)
	}
	return launched.Private, err
}

// startFirst starts the PID 1 that the workspace sees, and waits until that has mounted /proc.
func (c *Container) startFirst(ctx context.Context) (err error) {
	o := order{kind: kindFirst, dir: "/", filter: c.ownFilter.BPF()}
	if c.boots {
		o.argv, o.env, o.filter, o.capabilities, o.setID = []string{systemd}, []string{"container=sandboxd"}, c.filter.BPF(), bootCapabilities, true
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer helper.CloseAll(null)
	o.stdio = [3]*os.File{null, null, null}
	c.first, err = c.spawn(ctx, o, eventMounted)
	return err
}

// privateFiles remembers the last search for the host's private files, which takes longer than a start may.
type privateFiles struct {
	mu    sync.Mutex
	of    *rootfs.Root
	found *overlay.Private
	when  time.Time
}

func (p *privateFiles) recall(of *rootfs.Root) *overlay.Private {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.of != of || time.Since(p.when) > privateAge {
		return nil
	}
	return p.found
}

func (p *privateFiles) remember(of *rootfs.Root, found *overlay.Private) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.of, p.found, p.when = of, found, time.Now()
}
