package queue

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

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

// SelectCores returns the cores that the operator listed, or HostCores if the
// list is empty. It refuses a core that the daemon cannot run on.
func SelectCores(listed []int) ([]int, error) {
	host, err := HostCores()
	if err != nil || len(listed) == 0 {
		return host, err
	}
	for _, cpu := range listed {
		if !slices.Contains(host, cpu) {
			return nil, fmt.Errorf("queue.cores: CPU %d is not among those that the daemon may use, %v", cpu, host)
		}
	}
	return listed, nil
}
