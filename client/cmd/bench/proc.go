package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// tick is the unit of /proc/stat: USER_HZ is 100 on amd64 and arm64.
const tick = 10 * time.Millisecond

// machineCPU returns how long all cores have been busy. Unlike the daemon's own
// CPU time, it covers the kernel threads that finish tearing a box down.
func machineCPU() (time.Duration, error) {
	data, err := os.ReadFile("/proc/stat")
	if err != nil {
		return 0, err
	}
	var user, nice, system, idle, iowait, irq, softirq int64
	if _, err := fmt.Sscanf(string(data), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &iowait, &irq, &softirq); err != nil {
		return 0, fmt.Errorf("parse /proc/stat: %w", err)
	}
	return time.Duration(user+nice+system+irq+softirq) * tick, nil
}

// processCPU returns the CPU time of all of a process's threads.
func processCPU(pid int) (time.Duration, error) {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	// The name, which ends the second field, may hold spaces. These are the 14th and the 15th.
	fields := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:]))
	var user, system int64
	_, err = fmt.Sscan(strings.Join(fields[11:13], " "), &user, &system)
	return time.Duration(user+system) * tick, err
}

// procField returns the value of the first "key: value" line of a file.
func procField(path, key string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(data)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, key)
}

func procSize(pid int, file, key string) (api.Size, error) {
	value, err := procField(fmt.Sprintf("/proc/%d/%s", pid, file), key)
	if err != nil {
		return 0, err
	}
	return api.ParseSize(strings.Replace(value, "kB", "KiB", 1))
}

func cpuModel() string {
	if model, err := procField("/proc/cpuinfo", "model name"); err == nil {
		return model
	}
	return runtime.GOARCH
}

// family returns root and all its descendants that still have memory.
func family(root int) ([]int, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	children := make(map[string][]int)
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// These fail for a zombie, and for a process that has just ended.
		if _, err := procSize(pid, "status", "VmRSS"); err != nil {
			continue
		}
		if parent, err := procField(fmt.Sprintf("/proc/%d/status", pid), "PPid"); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	pids := []int{root}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[strconv.Itoa(pids[i])]...)
	}
	return pids, nil
}
