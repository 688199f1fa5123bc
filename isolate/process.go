package isolate

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Bounds on the PATH search, which keep the request to init within one message.
const (
	maxSearchPaths = 256
	maxSearchBytes = 16 << 10
)

// searchPaths lists where to look for the program, in order.
func searchPaths(name string, env []string, noSearch bool) []string {
	if noSearch || len(name) > unix.NAME_MAX || strings.Contains(name, "/") {
		// Past PathMax the kernel refuses the name, however long it is.
		return []string{name[:min(len(name), unix.PathMax)]}
	}
	for _, variable := range env {
		list, ok := strings.CutPrefix(variable, "PATH=")
		if !ok || name == "" {
			continue
		}
		var paths []string
		size := 0
		for dir := range strings.SplitSeq(list, ":") {
			if dir == "" {
				dir = "."
			}
			if size += len(dir) + len(name) + 2; size > maxSearchBytes || len(paths) == maxSearchPaths {
				break
			}
			paths = append(paths, dir+"/"+name)
		}
		return paths
	}
	return nil
}

// rlimit is both the soft and the hard limit of a resource.
type rlimit struct {
	resource int
	value    uint64
}

// fixedRlimits returns every resource limit but the stack's, so that a program
// inherits none. Hard limits are never raised, which a container's root cannot do.
func fixedRlimits() ([]rlimit, error) {
	var limits []rlimit
	for _, want := range []struct {
		rlimit
		// needed names a limit that would change verdicts if it were lower.
		needed string
	}{
		// The cgroup bounds what is really used. These would refuse mere reservations.
		{rlimit{unix.RLIMIT_AS, unix.RLIM_INFINITY}, "LimitAS"},
		{rlimit{unix.RLIMIT_DATA, unix.RLIM_INFINITY}, "LimitDATA"},
		{rlimit{unix.RLIMIT_FSIZE, unix.RLIM_INFINITY}, "LimitFSIZE"},
		{rlimit{unix.RLIMIT_CPU, unix.RLIM_INFINITY}, "LimitCPU"},
		{rlimit: rlimit{unix.RLIMIT_NPROC, unix.RLIM_INFINITY}},
		{rlimit: rlimit{unix.RLIMIT_NOFILE, usualOpenFiles}},
		{rlimit: rlimit{unix.RLIMIT_MEMLOCK, 64 << 10}},
		{rlimit: rlimit{unix.RLIMIT_SIGPENDING, 4096}},
		{rlimit: rlimit{unix.RLIMIT_MSGQUEUE, 800 << 10}},
		{rlimit: rlimit{unix.RLIMIT_NICE, 0}},
		{rlimit: rlimit{unix.RLIMIT_RTPRIO, 0}},
		// The kernel pipes a dump to the host's handler under any limit but 1.
		{rlimit{unix.RLIMIT_CORE, 1}, neededCoreLimit()},
	} {
		var have unix.Rlimit
		if err := unix.Getrlimit(want.resource, &have); err != nil {
			return nil, os.NewSyscallError("getrlimit", err)
		}
		if have.Max < want.value && want.needed != "" {
			return nil, fmt.Errorf("boxes would inherit a hard resource limit of %d: lift it (systemd: %s=infinity)", have.Max, want.needed)
		}
		limits = append(limits, rlimit{want.resource, min(want.value, have.Max)})
	}
	return limits, nil
}

func neededCoreLimit() string {
	pattern, err := os.ReadFile("/proc/sys/kernel/core_pattern")
	if errors.Is(err, os.ErrNotExist) || err == nil && !bytes.HasPrefix(pattern, []byte("|")) {
		return ""
	}
	return "LimitCORE"
}
