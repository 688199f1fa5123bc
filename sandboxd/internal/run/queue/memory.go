package queue

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

// DefaultBudget is the part of the available memory that runs may have. The rest
// is for the daemon, the kernel and boxes that are being torn down.
func DefaultBudget(available api.Size) api.Size { return available / 5 * 4 / api.MiB * api.MiB }

// AvailableMemory returns the least of the host's RAM and the limits of this
// process's cgroup and its ancestors. root is a view of /.
func AvailableMemory(root fs.FS) (api.Size, error) {
	var texts [3]string
	for i, name := range [...]string{"proc/meminfo", "proc/self/cgroup", "proc/self/mountinfo"} {
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return 0, fmt.Errorf("find the available memory: %w", err)
		}
		texts[i] = string(text)
	}
	var kib api.Size
	if _, err := fmt.Sscanf(texts[0], "MemTotal: %d kB", &kib); err != nil {
		return 0, fmt.Errorf("read MemTotal in /proc/meminfo: %w", err)
	}
	least := kib << 10
	for _, name := range limitFiles(texts[1], texts[2]) {
		text, err := fs.ReadFile(root, strings.TrimPrefix(name, "/"))
		value := strings.TrimSpace(string(text))
		if errors.Is(err, fs.ErrNotExist) || value == "max" {
			continue
		} else if err != nil {
			return 0, fmt.Errorf("find the available memory: %w", err)
		}
		limit, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return 0, fmt.Errorf("read %s: %w", name, err)
		}
		least = min(least, api.Size(limit))
	}
	return least, nil
}

// limitFiles lists the files that may hold a limit, from our cgroups up to their mounts.
func limitFiles(cgroups, mounts string) (files []string) {
	own := map[string]string{} // by file system type
	for line := range strings.Lines(cgroups) {
		switch fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3); {
		case len(fields) < 3:
		case fields[1] == "":
			own["cgroup2"] = fields[2]
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			own["cgroup"] = fields[2]
		}
	}
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(system) < 3 || own[system[0]] == "" {
			continue
		}
		// Past memory.high runs are throttled, which would cost them their time limits.
		names := []string{"memory.max", "memory.high"}
		if system[0] == "cgroup" {
			if !slices.Contains(strings.Split(system[2], ","), "memory") {
				continue
			}
			names = []string{"memory.limit_in_bytes"}
		}
		below, inside := strings.CutPrefix(own[system[0]]+"/", strings.TrimSuffix(unescape(mount[3]), "/")+"/")
		for dir := path.Clean("/" + below); inside; dir = path.Dir(dir) {
			for _, name := range names {
				files = append(files, path.Join(unescape(mount[4]), dir, name))
			}
			inside = dir != "/"
		}
	}
	return files
}
