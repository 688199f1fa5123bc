// Package loader reads the operator's configuration, and finds what it names on the host.
// For the daemon it runs in a process of its own, which is not root but may read any file.
package loader

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/cgroups/cpuset"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/container"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/egress"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server/daemon"
	"github.com/sandboxd/sandboxd/seccomp"
)

// Flags are the command line's. Each overrides the file unless it is empty.
type Flags struct {
	Socket, StateDir, Config, ToolchainCache string
	DrainTimeout                             time.Duration
	NoWarmAhead                              bool
}

// ConfigPath returns the file that is read. It must exist only if a flag names it.
func (f Flags) ConfigPath() (string, error) {
	return filepath.Abs(cmp.Or(f.Config, config.DefaultPath))
}

// Load plans a start or a reload, within this process's CPUs and memory. It changes nothing.
func Load(flags Flags) (protocol.Plan, error) { return load(flags, ownResources) }

// Check is Load for --check-config. It allows the whole host, since the caller's
// affinity and cgroup say nothing about those that the daemon will have.
func Check(flags Flags) error {
	_, err := load(flags, hostResources)
	return err
}

// resources finds the CPUs and the memory that there are to share out.
type resources func(root fs.FS) (cpus []int, memory api.Size, err error)

func ownResources(root fs.FS) ([]int, api.Size, error) {
	cpus, cpusErr := queue.HostCores()
	memory, memoryErr := queue.AvailableMemory(root)
	return cpus, memory, errors.Join(cpusErr, memoryErr)
}

func hostResources(root fs.FS) ([]int, api.Size, error) {
	cpus, cpusErr := cpuset.Read(root, cpuset.Online)
	if errors.Is(cpusErr, fs.ErrNotExist) { // as in a chroot without /sys
		cpus, cpusErr = queue.HostCores()
	}
	memory, memoryErr := queue.HostMemory(root)
	return cpus, memory, errors.Join(cpusErr, memoryErr)
}

func load(flags Flags, find resources) (plan protocol.Plan, err error) {
	var s daemon.Settings
	if s.Config, err = config.Load(cmp.Or(flags.Config, config.DefaultPath), flags.Config != ""); err != nil {
		return plan, err
	}
	cfg := &s.Config
	cfg.Service.DrainTimeout = cmp.Or(flags.DrainTimeout, cfg.Service.DrainTimeout)
	cfg.Languages.WarmAhead = cfg.Languages.WarmAhead && !flags.NoWarmAhead
	var catalog *language.Catalog
	var policies []protocol.Policy
	var configPath string
	var faults [10]error
	configPath, faults[0] = flags.ConfigPath()
	cfg.Socket, faults[1] = filepath.Abs(cmp.Or(flags.Socket, cfg.Socket))
	cfg.StateDir, faults[2] = filepath.Abs(cmp.Or(flags.StateDir, cfg.StateDir))
	s.Capacity, faults[3] = measureCapacity(find, cfg.Queue, cfg.Workspaces.Cores)
	policies, faults[4] = CompilePolicies(cfg.Seccomp.Profiles)
	catalog, faults[5] = language.Load(cfg.Languages.Dir)
	s.Group, faults[6] = lookupGroup(cfg.Group)
	s.Operators, faults[7] = requireGroup("images.group", cfg.Images.Group)
	s.Admins, faults[8] = requireGroup("access.admin_group", cfg.Access.AdminGroup)
	s.Grants, faults[9] = lookupGrants(egress.NewSet(cfg.Networks).Names(), cfg.Networks)
	if err := errors.Join(faults[:]...); err != nil {
		return plan, err
	}
	s.Languages, s.Policies = catalog.Located(), runner.Policies{}
	for _, p := range policies {
		if !strings.HasSuffix(p.Name, runner.UnixPolicy("")) {
			s.Policies[p.Name] = api.Digest(fmt.Sprintf("sha256:%x", sha256.Sum256(p.Plain.Program)))
		}
	}

	plan = newPlan(s)
	plan.Policies, plan.Paths = policies, slices.Concat(plan.Paths, catalog.Paths())
	plan.ToolchainCache, plan.Hide = flags.ToolchainCache, []string{flags.ToolchainCache, cfg.StateDir, cfg.Socket}
	if _, err := os.Stat(configPath); err == nil {
		plan.Hide = append(plan.Hide, configPath)
	}
	_, faults[0] = s.Capacity.FitLimits(cfg.Limits, cfg.Files.MaxSize)
	_, faults[1] = cfg.Workspaces.Fit(s.Capacity.Memory, cfg.Limits)
	plan.Settings, faults[2] = s.Encode()
	return plan, errors.Join(errors.Join(faults[:3]...), build.CheckPolicies(catalog, s.Policies), rootfs.Check(rootfs.Config{Paths: plan.Paths, Hide: plan.Hide}))
}

// CompilePolicies compiles the built-in seccomp policies and the operator's profiles.
func CompilePolicies(profiles map[string]string) (policies []protocol.Policy, err error) {
	set, err := seccomp.NewSet(profiles)
	if err != nil {
		return nil, err
	}
	parts := func(f *seccomp.Filter) protocol.Filter {
		return protocol.Filter{Program: f.BPF(), UsesNetwork: f.UsesNetwork()}
	}
	for _, name := range set.Names() {
		f, _ := set.Get(name)
		unix, err := set.WithUnixSockets(name)
		if err != nil {
			return nil, err
		}
		policies = append(policies,
			protocol.Policy{Name: name, Plain: parts(f), Loopback: parts(f.WithLoopback())},
			protocol.Policy{Name: runner.UnixPolicy(name), Plain: parts(f), Loopback: parts(unix)})
	}
	return policies, nil
}

func measureCapacity(find resources, cfg config.Queue, workspaceCores []int) (c daemon.Capacity, err error) {
	root := os.DirFS("/")
	allowed, available, err := find(root)
	if err != nil {
		return c, err
	}
	if c.Layout, err = queue.PlanLayout(root, allowed, cfg.Cores, cfg.DaemonCores, workspaceCores); err != nil {
		return c, err
	}
	if cfg.Memory > available {
		return c, fmt.Errorf("queue.memory is %v, but the host and the daemon's cgroups allow only %v", cfg.Memory, available)
	}
	c.Memory = cmp.Or(cfg.Memory, queue.DefaultBudget(available))
	return c, nil
}

func newPlan(s daemon.Settings) protocol.Plan {
	cfg, have := s.Config, s.Capacity
	plan := protocol.Plan{
		Socket: cfg.Socket, SocketGroup: -1, StateDir: cfg.StateDir,
		Paths: cfg.Rootfs.Paths, Tools: language.ToolPaths(s.Languages),
		FirstUID: uint32(cfg.Boxes.FirstUID), UIDCount: uint32(cfg.Boxes.UIDCount), Stock: cfg.Boxes.Ready,
		DaemonCPUs: have.Daemon, RunCPUs: have.Runs, Ceiling: ceiling(cfg.Limits, have.Memory),
		Numbered: protocol.NumberedPlan{
			Root: cfg.IsolateRoot(), MaxBoxes: cfg.Isolate.MaxBoxes, ShareNet: cfg.Isolate.ShareNet,
			Quota: protocol.Quota{Bytes: int64(cfg.Isolate.Disk), Inodes: int64(cfg.Isolate.Inodes)},
		},
		Workspaces: protocol.WorkspacePlan{
			MaxCount: cfg.Workspaces.MaxCount, Max: container.Limits(cfg.Workspaces.Max),
			AllowRoot: cfg.Workspaces.AllowRoot, AllowBoot: cfg.Workspaces.AllowBoot,
			CPUs: slices.Concat(have.Runs, have.Daemon, cfg.Workspaces.Cores),
		},
	}
	if len(plan.Paths) == 0 {
		plan.Paths = rootfs.DefaultPaths()
	}
	plan.Paths = slices.Concat(plan.Paths, cfg.Rootfs.ExtraPaths)
	if s.Group != nil {
		plan.SocketGroup = int(s.Group.ID)
	}
	return plan
}

// ceiling is never below the built-in maximums. The self-test and the toolchains' own steps
// have limits of their own, and a waiting submission keeps those that it was accepted with.
func ceiling(limits config.Limits, budget api.Size) boxapi.Limits {
	builtIn := config.Default().Limits
	most := builtIn.Max
	for _, l := range []api.Limits{limits.Max, limits.Compile} {
		most.CPU, most.Wall, most.Memory = max(most.CPU, l.CPU), max(most.Wall, l.Wall), max(most.Memory, l.Memory)
		most.Processes, most.Output, most.Disk = max(most.Processes, l.Processes), max(most.Output, l.Output), max(most.Disk, l.Disk)
	}
	most.Memory = max(min(most.Memory, budget), builtIn.Compile.Memory)
	return boxes.Limits(most)
}
