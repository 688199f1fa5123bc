// Package limits gives workspaces their cgroups, which libcontainer's library manages.
//
//	sandboxd-<instance>/   the memory that all workspaces share
//	  1/                   one workspace: its memory, cores and share of them
//	    keeper/            its init and its copies, which nothing inside can crowd out
//	    work/              all else, with the limits on processes and CPU time
package limits

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	oci "github.com/opencontainers/cgroups"
	"github.com/opencontainers/cgroups/fscommon"
	"github.com/opencontainers/cgroups/manager"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/isolate/helper"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
)

const (
	keeper = "keeper"
	// Work is the name of the container's own cgroup.
	Work = "work"
	// systemdHome is where systemd keeps itself, and the one leaf that it never removes.
	systemdHome = Work + "/init.scope"
	// keeperThreads is enough for every command to be a copy.
	keeperThreads = 1024
	cpuPeriod     = 100_000
	controllers   = "+cpu +cpuset +memory +pids"
)

// paths has a cgroup's directory for each controller on v1, and one for "" on v2.
type paths map[string]string

func (p paths) below(name string) paths {
	next := paths{}
	for controller, dir := range p {
		next[controller] = filepath.Join(dir, name)
	}
	return next
}

func (p paths) dirs() []string { return slices.Compact(slices.Sorted(maps.Values(p))) }

// Pool is the parent of all workspaces. It is safe for concurrent use.
type Pool struct {
	version cgroups.Version

	mu     sync.Mutex
	tree   *cgroups.Foreign
	paths  paths
	serial int
}

// NewPool makes no cgroup yet.
func NewPool(version cgroups.Version) *Pool { return &Pool{version: version} }

// parents returns where libcontainer starts a relative path: at the daemon's own cgroups.
func parents() (paths, error) {
	m, err := manager.New(&oci.Cgroup{Path: "child", Resources: &oci.Resources{SkipDevices: true}})
	if err != nil {
		return nil, err
	}
	return paths(m.GetPaths()).below(".."), nil
}

// Sweep removes what the workspaces of dead daemons have left.
func (p *Pool) Sweep(ctx context.Context) error {
	own, err := parents()
	return errors.Join(err, cgroups.SweepForeign(ctx, p.version, own.dirs()))
}

// open needs mu.
func (p *Pool) open(ctx context.Context) error {
	if p.tree != nil {
		return nil
	}
	own, err := parents()
	if err != nil {
		return err
	} else if p.version == cgroups.V1 && own["cpu"] == "" {
		return errors.New("the cgroup v1 cpu controller is not mounted")
	}
	if p.tree, err = cgroups.OpenForeign(ctx, p.version, own.dirs()); err == nil {
		p.paths = own.below(p.tree.Name())
	}
	return err
}

// Close follows the removal of every group.
func (p *Pool) Close() error {
	if p.tree == nil {
		return nil
	}
	return p.tree.Close()
}

func (p *Pool) manager(at paths, r *oci.Resources) (oci.Manager, error) {
	r.SkipDevices = true
	return manager.NewWithPaths(&oci.Cgroup{Resources: r}, at)
}

// set makes a cgroup if need be, and limits it.
func (p *Pool) set(at paths, r *oci.Resources, hasChildren bool) error {
	if r.Memory != 0 && p.limitsSwap() {
		r.MemorySwap = r.Memory // of both together
	}
	m, err := p.manager(at, r)
	if err != nil {
		return err
	}
	if p.version == cgroups.V1 {
		err = m.Apply(-1)
	} else if err = os.MkdirAll(at[""], 0o755); err == nil && hasChildren {
		// Not by Apply, which would enable every controller in every cgroup above the daemon's too.
		err = oci.WriteFile(at[""], "cgroup.subtree_control", controllers)
	}
	if err != nil {
		return err
	}
	return m.Set(r)
}

// limitsSwap may be false, because the daemon then starts only on a host without swap.
func (p *Pool) limitsSwap() bool {
	file := p.paths[""] + "/memory.swap.max"
	if p.version == cgroups.V1 {
		file = p.paths["memory"] + "/memory.memsw.limit_in_bytes"
	}
	_, err := os.Stat(file)
	return err == nil
}

// Group is the cgroups of one workspace.
type Group struct {
	pool  *Pool
	name  string
	paths paths
	// commands is the cgroup that they start in.
	commands string
}

// New returns a group that the caller must remove, even with an error.
func (p *Pool) New(ctx context.Context, q protocol.StartWorkspace) (*Group, error) {
	p.mu.Lock()
	err := p.open(ctx)
	if err == nil {
		err = p.set(p.paths, &oci.Resources{Memory: q.SharedMemory}, true)
	}
	p.serial++
	g := &Group{pool: p, name: strconv.Itoa(p.serial), commands: Work}
	g.paths = p.paths.below(g.name)
	p.mu.Unlock()
	if err != nil {
		return nil, err
	}
	l, cpus := q.Limits, strings.Trim(strings.ReplaceAll(fmt.Sprint(q.CPUs), " ", ","), "[]")
	whole := &oci.Resources{Memory: l.Memory, CpusetCpus: cpus, CpuWeight: uint64(l.CPUWeight), CpuShares: uint64(l.CPUWeight) * 1024 / 100}
	if p.version == cgroups.V1 && g.paths["cpuset"] == "" {
		whole.CpusetCpus = "" // Affinity keeps it to its cores.
	}
	if err := p.set(g.paths, whole, true); err != nil {
		return g, err
	}
	if p.version == cgroups.V1 && q.Loopback {
		err = oci.WriteFile(g.paths["memory"], "memory.kmem.tcp.limit_in_bytes", fmt.Sprint(l.Memory))
	} else if p.version == cgroups.V2 {
		err = g.checkCPUs()
	}
	return g, errors.Join(err, p.set(g.paths.below(keeper), &oci.Resources{PidsLimit: new(int64(keeperThreads))}, false))
}

// checkCPUs notices that the kernel has granted other CPUs than it was asked for, which it does silently.
func (g *Group) checkCPUs() error {
	asked, askedErr := oci.ReadFile(g.paths[""], "cpuset.cpus")
	granted, err := oci.ReadFile(g.paths[""], "cpuset.cpus.effective")
	if err = errors.Join(askedErr, err); err == nil && asked != granted {
		err = fmt.Errorf("the CPUs %s are not all available to workspaces", strings.TrimSpace(asked))
	}
	return err
}

// Container returns the cgroup for libcontainer to make. On v2 its
// path starts at dir, which the caller must show to libcontainer as the whole hierarchy.
func (g *Group) Container() (path, dir string) {
	if g.pool.version == cgroups.V2 {
		return "/" + Work, g.paths[""]
	}
	return filepath.Join(g.pool.tree.Name(), g.name, Work), ""
}

// WorkResources returns the limits of the container's own cgroup.
func WorkResources(l protocol.WorkspaceLimits) *oci.Resources {
	r := &oci.Resources{PidsLimit: new(int64(l.Processes))}
	if l.CPUPercent > 0 {
		r.CpuQuota, r.CpuPeriod = int64(l.CPUPercent)*cpuPeriod/100, cpuPeriod
	}
	return r
}

// Delegate hands the container's cgroup to the root of a workspace on v2, but for its limits.
func (g *Group) Delegate(root int) error {
	dir := g.paths[""]
	g.commands = systemdHome
	// To mount its cgroup, the kernel walks to it with the workspace's rights.
	err := errors.Join(os.Chmod(filepath.Dir(dir), 0o711), os.MkdirAll(dir+"/"+systemdHome, 0o755),
		oci.WriteFile(dir, "cgroup.max.descendants", "512"), oci.WriteFile(dir, "cgroup.max.depth", "16"))
	for _, cgroup := range []string{Work, systemdHome} {
		for _, file := range []string{".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control"} {
			err = errors.Join(err, os.Chown(filepath.Join(dir, cgroup, file), root, root))
		}
	}
	return err
}

// KeeperEntry opens the two files through which a process enters the keeper's cgroup.
func (g *Group) KeeperEntry() ([]*os.File, error) { return g.entry(keeper, "cgroup.procs") }

// CommandEntry is KeeperEntry for the cgroup of commands, and a process of one thread.
func (g *Group) CommandEntry() ([]*os.File, error) {
	if g.pool.version == cgroups.V1 {
		return g.entry(g.commands, "tasks") // It takes no lock that the whole host shares.
	}
	return g.entry(g.commands, "cgroup.procs")
}

// entry leaves a process of v1 where it is in all other hierarchies.
func (g *Group) entry(cgroup, file string) (files []*os.File, err error) {
	for _, controller := range []string{"pids", "cpu"} {
		f, err := os.OpenFile(filepath.Join(g.dir(controller), cgroup, file), os.O_WRONLY, 0)
		if err != nil {
			helper.CloseAll(files...)
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

func (g *Group) dir(controller string) string {
	if g.pool.version == cgroups.V2 {
		return g.paths[""]
	}
	return g.paths[controller]
}

// Usage leaves the files to the caller.
func (g *Group) Usage() (u protocol.WorkspaceUsage, err error) {
	m, err := g.pool.manager(g.paths, &oci.Resources{})
	if err != nil {
		return u, err
	}
	stats, err := m.Stats(&oci.StatsOptions{Controllers: oci.CPU | oci.Memory})
	if err != nil {
		return u, err
	}
	processes, err := fscommon.GetCgroupParamUint(g.dir("pids")+"/"+Work, "pids.current")
	u.CPU, u.Memory, u.Processes = time.Duration(stats.CpuStats.CpuUsage.TotalUsage), int64(stats.MemoryStats.Usage.Usage), int(processes)
	return u, err
}

// OOMKills counts the processes that the kernel has killed for lack of memory, or is 0 once the group is gone.
func (g *Group) OOMKills() uint64 {
	dir, file := g.paths[""], "memory.events"
	if g.pool.version == cgroups.V1 {
		dir, file = g.paths["memory"]+"/"+Work, "memory.oom_control"
	}
	kills, _ := fscommon.GetValueByKey(dir, file, "oom_kill")
	return kills
}

// Remove returns once every process is dead.
func (g *Group) Remove() error {
	// Dying takes CPU time too.
	file, unlimited := "cpu.max", "max"
	if g.pool.version == cgroups.V1 {
		file, unlimited = "cpu.cfs_quota_us", "-1"
	}
	_ = oci.WriteFile(g.dir("cpu")+"/"+Work, file, unlimited) // It may not have been made yet.
	return g.pool.tree.Remove(g.name)
}
