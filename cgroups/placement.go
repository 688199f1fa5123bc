package cgroups

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// Placement is where a process is in the hierarchy that Open would use: the one
// with the memory controller.
type Placement struct {
	Version Version
	// Mount is the hierarchy's mount point, and Dir the process's cgroup at or below
	// it. Both are empty if no mount shows that cgroup.
	Mount, Dir string
	ReadOnly   bool
	// MountedV1 holds the options of every v1 mount, and so its controllers.
	MountedV1 []string
}

// ParsePlacement takes the texts of /proc/self/cgroup and /proc/self/mountinfo.
// Unlike Open, it needs no privilege and changes nothing.
func ParsePlacement(membership, mountTable string) (Placement, error) {
	mounts, err := mountinfo.GetMountsFromReader(strings.NewReader(mountTable), mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	if err != nil {
		return Placement{}, fmt.Errorf("list mounts: %w", err)
	}
	h := host{own: parseMembership(membership), mounts: mounts}
	p, controller := Placement{Version: h.version()}, unified
	if p.Version == V1 {
		controller = "memory"
	}
	own, _ := h.locate(controller) // It fails only if no mount shows the cgroup.
	p.Mount, p.Dir = own.mountpoint, own.dir
	for _, m := range mounts {
		if m.Mountpoint == p.Mount {
			p.ReadOnly = slices.Contains(strings.Split(m.Options, ","), "ro")
		}
		if m.FSType == "cgroup" {
			p.MountedV1 = append(p.MountedV1, strings.Split(m.VFSOptions, ",")...)
		}
	}
	return p, nil
}
