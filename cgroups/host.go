package cgroups

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// unified stands for the v2 hierarchy, which lists no controller in /proc/self/cgroup.
const unified = ""

// host says where this process is in each hierarchy, and where those are mounted.
type host struct {
	own    map[string]string // by controller
	mounts []*mountinfo.Info
}

// location is a cgroup as the kernel names it and as a directory.
type location struct {
	cgroup, dir, mountpoint string
}

func readHost() (host, error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return host{}, err
	}
	mounts, err := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	if err != nil {
		return host{}, fmt.Errorf("list mounts: %w", err)
	}
	return host{own: parseMembership(string(membership)), mounts: mounts}, nil
}

func parseMembership(text string) map[string]string {
	own := map[string]string{}
	for line := range strings.SplitSeq(text, "\n") {
		if fields := strings.SplitN(line, ":", 3); len(fields) == 3 {
			for controller := range strings.SplitSeq(fields[1], ",") {
				own[controller] = fields[2]
			}
		}
	}
	return own
}

func (h host) version() Version {
	if _, ok := h.own["memory"]; ok {
		return V1
	}
	return V2
}

// locate finds this process's cgroup in the hierarchy of a controller.
func (h host) locate(controller string) (location, error) {
	name := "the cgroup v1 " + controller + " controller"
	if controller == unified {
		name = "cgroup v2"
	}
	own, ok := h.own[controller]
	if !ok {
		return location{}, fmt.Errorf("%s is not mounted; mount it, or boot with systemd.unified_cgroup_hierarchy=1", name)
	}
	// A later mount hides an earlier one.
	for _, m := range slices.Backward(h.mounts) {
		if !serves(m, controller) {
			continue
		}
		// In a container the mount may show only a part of the hierarchy.
		rest, ok := strings.CutPrefix(own+"/", strings.TrimSuffix(m.Root, "/")+"/")
		if ok && !slices.Contains(strings.Split(rest, "/"), "..") {
			return location{cgroup: own, dir: filepath.Join(m.Mountpoint, rest), mountpoint: m.Mountpoint}, nil
		}
	}
	return location{}, fmt.Errorf("no mount of %s shows this process's cgroup %q; mount it under /sys/fs/cgroup", name, own)
}

func serves(m *mountinfo.Info, controller string) bool {
	if controller == unified {
		return m.FSType == "cgroup2"
	}
	return m.FSType == "cgroup" && slices.Contains(strings.Split(m.VFSOptions, ","), controller)
}
