package queue

import (
	"fmt"
	"os"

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
