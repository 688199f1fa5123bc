package cgroups

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

type treeV1 struct {
	guard
	// dirs has one directory for each hierarchy. That of pids is the first, so
	// that whatever has begun to enter a group can be stopped from forking.
	dirs []file
	// memory and cpuacct index dirs, since controllers can share a hierarchy.
	memory, cpuacct int
	memoryMount     string
	limitsSwap      bool
	serial          atomic.Uint64
}

func openV1(ctx context.Context, h host) (Tree, error) {
	var parents []string
	place := func(controller string) (int, location, error) {
		own, err := h.locate(controller)
		if !slices.Contains(parents, own.dir) {
			parents = append(parents, own.dir)
		}
		return slices.Index(parents, own.dir), own, err
	}
	_, _, pidsErr := place("pids")
	memory, own, memoryErr := place("memory")
	cpuacct, _, cpuErr := place("cpuacct")
	if err := errors.Join(pidsErr, memoryErr, cpuErr); err != nil {
		return nil, err
	}
	limitsSwap, err := canDenySwap(own.dir + "/memory.memsw.limit_in_bytes")
	if err != nil {
		return nil, err
	}
	for _, parent := range parents {
		if err := sweep(ctx, parent, killV1); err != nil {
			return nil, err
		}
	}
	dirs, err := claim(ctx, parents...)
	if err != nil {
		return nil, err
	}
	t := &treeV1{dirs: dirs, memory: memory, cpuacct: cpuacct, memoryMount: own.mountpoint, limitsSwap: limitsSwap}
	// Groups inherit both. With the OOM killer disabled a full group would hang.
	if err := errors.Join(dirs[memory].set("memory.swappiness", "0"), dirs[memory].set("memory.oom_control", "0")); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *treeV1) Version() Version { return V1 }

func (t *treeV1) New() (Group, error) {
	if err := t.enter(); err != nil {
		return nil, err
	}
	defer t.leave()
	name := strconv.FormatUint(t.serial.Add(1), 10)
	g := &groupV1{holdings: holdings{kill: killV1}, limitsSwap: t.limitsSwap}
	var dirs [3]file
	for i, parent := range t.dirs {
		dirs[i] = g.mkdir(parent, name)
		g.tasks = append(g.tasks, g.open(dirs[i], "tasks", unix.O_WRONLY).fd)
	}
	g.pidsDir, g.memoryDir = dirs[0], dirs[t.memory]
	g.pidsMax = g.open(g.pidsDir, "pids.max", unix.O_WRONLY)
	g.pidsEvents = g.open(g.pidsDir, "pids.events", unix.O_RDONLY)
	g.memoryLimit = g.open(g.memoryDir, "memory.limit_in_bytes", unix.O_RDWR)
	if t.limitsSwap {
		g.swapLimit = g.open(g.memoryDir, "memory.memsw.limit_in_bytes", unix.O_WRONLY)
	}
	g.memoryPeak = g.open(g.memoryDir, "memory.max_usage_in_bytes", unix.O_RDONLY)
	g.oomControl = g.open(g.memoryDir, "memory.oom_control", unix.O_RDONLY)
	g.cpuUsage = g.open(dirs[t.cpuacct], "cpuacct.usage", unix.O_RDONLY)
	return g.finish(g)
}

func (t *treeV1) Dying() (int, error) {
	table, err := os.ReadFile("/proc/cgroups")
	if err != nil {
		return 0, err
	}
	for line := range strings.Lines(string(table)) {
		var hierarchy, held int
		if _, err := fmt.Sscanf(line, "memory %d %d", &hierarchy, &held); err == nil {
			live, err := countCgroups(t.memoryMount)
			return max(held-live, 0), err
		}
	}
	return 0, errors.New("parse /proc/cgroups: no memory controller")
}

func countCgroups(path string) (int, error) {
	names, err := children(path)
	if err != nil {
		return 0, err
	}
	total := 1
	for _, name := range names {
		n, err := countCgroups(path + "/" + name)
		if err != nil {
			return 0, err
		}
		total += n
	}
	return total, nil
}

func (t *treeV1) Close() error {
	return t.shut(func() error { return release(t.dirs, killV1) })
}
