package queue

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// coresPerReserved is how many physical cores a host has for each that the
	// daemon takes unasked. A smaller host cannot spare one.
	coresPerReserved = 8
)

// Layout divides the host's CPUs.
type Layout struct {
	// Runs has one CPU of each physical core that is leased. Its siblings stay idle.
	Runs []int
	// Daemon has the CPUs that the daemon keeps to. Empty means any.
	Daemon []int
}

// PlanLayout divides the allowed CPUs by the topology under root, a view of /.
// runs, daemon and workspaces are the operator's lists, and any may be empty.
func PlanLayout(root fs.FS, allowed, runs, daemon, workspaces []int) (Layout, error) {
	if err := errors.Join(checkAllowed("queue.cores", runs, allowed), checkAllowed("queue.daemon_cores", daemon, allowed),
		checkAllowed("workspaces.cores", workspaces, allowed)); err != nil {
		return Layout{}, err
	}
	coreOf := make(map[int]int, len(allowed))
	for _, cpu := range allowed {
		core, err := physicalCore(root, cpu)
		if err != nil {
			return Layout{}, err
		}
		coreOf[cpu] = core
	}
	sharesCore := func(cpus []int, cpu int) bool {
		return slices.ContainsFunc(cpus, func(other int) bool { return coreOf[other] == coreOf[cpu] })
	}
	apartFrom := func(cpus []int) []int {
		return slices.DeleteFunc(distinct(allowed), func(cpu int) bool { return sharesCore(cpus, cpu) })
	}
	onePerCore := func(cpus []int) (picked []int) {
		for _, cpu := range distinct(cpus) {
			if !sharesCore(picked, cpu) {
				picked = append(picked, cpu)
			}
		}
		return picked
	}

	for _, cpu := range workspaces {
		if sharesCore(runs, cpu) {
			return Layout{}, fmt.Errorf("workspaces.cores: CPU %d is on a physical core that queue.cores gives to runs", cpu)
		}
	}
	if len(apartFrom(workspaces)) == 0 && len(workspaces) > 0 {
		return Layout{}, errors.New("workspaces.cores: no physical core is left for runs")
	}
	if len(runs) == 0 && len(daemon) == 0 {
		// The first cores take most interrupts, so they suit runs least.
		all := onePerCore(apartFrom(workspaces))
		runs = all[len(all)/coresPerReserved:]
	}
	if len(runs) == 0 {
		runs = apartFrom(slices.Concat(daemon, workspaces))
	} else if len(daemon) == 0 {
		// Sharing with workspaces slows the daemon, but sharing with runs disturbs their times.
		if daemon = apartFrom(slices.Concat(runs, workspaces)); len(daemon) == 0 {
			daemon = apartFrom(runs)
		}
	}
	if len(runs) == 0 {
		return Layout{}, errors.New("queue.daemon_cores: no physical core is left for runs")
	}
	for _, cpu := range daemon {
		if sharesCore(runs, cpu) {
			return Layout{}, fmt.Errorf("queue.daemon_cores: CPU %d is on a physical core that queue.cores gives to runs", cpu)
		}
	}
	return Layout{Runs: onePerCore(runs), Daemon: distinct(daemon)}, nil
}

func checkAllowed(key string, listed, allowed []int) error {
	for _, cpu := range listed {
		if !slices.Contains(allowed, cpu) {
			return fmt.Errorf("%s: CPU %d is not among those that the daemon may use, %v", key, cpu, allowed)
		}
	}
	return nil
}

// physicalCore names a CPU's core by its lowest sibling. The kernel lists them in
// ascending order, as in "0,8" or "0-1".
func physicalCore(root fs.FS, cpu int) (int, error) {
	path := fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu)
	text, err := fs.ReadFile(root, path)
	if errors.Is(err, fs.ErrNotExist) {
		return cpu, nil // Some containers hide the topology.
	} else if err != nil {
		return 0, fmt.Errorf("read the CPU topology: %w", err)
	}
	first := strings.TrimSpace(string(text))
	if end := strings.IndexAny(first, ",-"); end >= 0 {
		first = first[:end]
	}
	core, err := strconv.Atoi(first)
	if err != nil {
		return 0, fmt.Errorf("read /%s: %.40q is not a list of CPUs", path, text)
	}
	return core, nil
}

// HostCores lists the CPUs in the daemon's affinity mask, in ascending order.
func HostCores() ([]int, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(os.Getpid(), &set); err != nil {
		return nil, fmt.Errorf("read the CPU affinity mask: %w", err)
	}
	var cores []int
	for cpu, count := 0, set.Count(); len(cores) < count; cpu++ {
		if set.IsSet(cpu) {
			cores = append(cores, cpu)
		}
	}
	return cores, nil
}
