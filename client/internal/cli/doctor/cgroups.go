package doctor

import (
	"path"
	"slices"
	"strings"
)

// The controllers that each back end needs.
const (
	controllersV1 = "cpuacct memory pids"
	controllersV2 = "cpu cpuset memory pids"
)

// hierarchy is the cgroup tree that a daemon would choose: the one with the memory controller.
type hierarchy struct {
	v1 bool
	// mount is empty if the tree is not mounted.
	mount    string
	readOnly bool
	// own is the directory of this process's cgroup.
	own string
	// mountedV1 holds the options of every v1 mount, and so its controllers.
	mountedV1 []string
}

func (h Host) hierarchy() (hierarchy, error) {
	var tree hierarchy
	membership, err := h.read("/proc/self/cgroup")
	if err != nil {
		return tree, err
	}
	mounts, err := h.read("/proc/self/mountinfo")
	if err != nil {
		return tree, err
	}
	var own string
	for line := range strings.SplitSeq(membership, "\n") {
		switch fields := strings.SplitN(line, ":", 3); {
		case len(fields) < 3:
		case slices.Contains(strings.Split(fields[1], ","), "memory"):
			tree.v1, own = true, fields[2]
		case fields[1] == "" && !tree.v1:
			own = fields[2]
		}
	}
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount, source := strings.Fields(before), strings.Fields(after)
		if len(mount) < 6 || len(source) < 3 {
			continue
		}
		chosen := source[0] == "cgroup2" && !tree.v1
		if options := strings.Split(source[2], ","); source[0] == "cgroup" {
			tree.mountedV1 = append(tree.mountedV1, options...)
			chosen = tree.v1 && slices.Contains(options, "memory")
		}
		// In a container the mount may show only a part of the tree.
		if rest, shown := strings.CutPrefix(own+"/", strings.TrimSuffix(mount[3], "/")+"/"); chosen && shown {
			tree.mount, tree.own = mount[4], path.Join(mount[4], rest)
			tree.readOnly = slices.Contains(strings.Split(mount[5], ","), "ro")
		}
	}
	return tree, nil
}

func (h Host) cgroups() Finding {
	tree, err := h.hierarchy()
	switch {
	case err != nil:
		return unreadable(err)
	case tree.mount == "" && tree.v1:
		return Problem.because("the v1 memory controller is not mounted").fix(bootWith("systemd.unified_cgroup_hierarchy=1"))
	case tree.mount == "":
		return Problem.because("no cgroup file system is mounted").fix("sudo mount -t cgroup2 cgroup2 /sys/fs/cgroup")
	case tree.readOnly && h.Status != nil:
		return OK.because("read-only from here, but the daemon uses %s", h.Status.Cgroup)
	case tree.readOnly:
		return Problem.because("%s is read-only", tree.mount).
			fix("# in a container, start it with --privileged; otherwise:", "sudo mount -o remount,rw "+quote(tree.mount))
	case tree.v1:
		if missing := lacking(controllersV1, tree.mountedV1); missing != "" {
			return Problem.because("v1, without %s", missing).fix(bootWith("systemd.unified_cgroup_hierarchy=1"))
		}
		return OK.because("v1, with %s", lacking(controllersV1, nil))
	}
	have, err := h.read(tree.mount + "/cgroup.controllers")
	if err != nil {
		return unreadable(err)
	}
	if missing := lacking(controllersV2, strings.Fields(have)); missing != "" {
		return Problem.because("v2, without %s", missing).fix(
			"# remove any cgroup_disable= from the kernel's command line; in a container, delegate these controllers to it; otherwise:",
			bootWith("cgroup_enable=memory cgroup_no_v1=all"))
	}
	return OK.because("v2, with %s", lacking(controllersV2, nil))
}

func (h Host) swap() Finding {
	table, err := h.read("/proc/swaps")
	if err != nil && (!absent(err) || !h.exists("/proc/self")) {
		return unreadable(err)
	}
	if !strings.Contains(table, "\n") { // The first line is a heading.
		return OK.because("none")
	}
	off := []string{"sudo swapoff -a", "# and remove the swap lines from /etc/fstab"}
	tree, err := h.hierarchy()
	if err != nil {
		return unreadable(err)
	}
	limit := "memory.swap.max"
	if tree.v1 {
		limit = "memory.memsw.limit_in_bytes"
	}
	// The root of v2 has no limits, so its children are asked too.
	find := func(name string) bool {
		return tree.mount != "" && (h.exists(tree.mount+"/"+name) || len(h.glob(tree.mount+"/*/"+name)) > 0)
	}
	if !find(limit) && (tree.v1 || find("memory.max")) {
		return Problem.because("the host has swap, but cgroups have no %s to deny it, so the daemon will not start", limit).fix(off...)
	}
	return Advice.because("the host has swap. Boxes are denied it, but the daemon can be swapped out while idle and be slow at the first burst").fix(off...)
}

// quote makes text one word for a shell.
func quote(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
