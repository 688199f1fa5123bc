package queue

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sandboxd/sandboxd/cgroups"
)

func FuzzNoTopologyGivesACPUToBothRunsAndDaemon(f *testing.F) {
	f.Add("0,2\n|1,3\n|0,2\n|1,3\n", uint8(0))
	f.Add("0-1|0-1|2-3", uint8(1))
	f.Add("-|", uint8(3))
	f.Fuzz(func(t *testing.T, siblings string, daemonCPU uint8) {
		root := fstest.MapFS{}
		for cpu, list := range strings.SplitN(siblings, "|", 4) {
			root[fmt.Sprintf("sys/devices/system/cpu/cpu%d/topology/thread_siblings_list", cpu)] = &fstest.MapFile{Data: []byte(list)}
		}
		layout, err := PlanLayout(root, []int{0, 1, 2, 3}, nil, []int{int(daemonCPU % 4)}, nil)
		if err == nil && (len(layout.Runs) == 0 || slices.Contains(layout.Runs, int(daemonCPU%4))) {
			t.Errorf("got %+v", layout)
		}
	})
}

func FuzzMemoryLimitsAreSoughtBelowTheMount(f *testing.F) {
	f.Add("0::/a/b\n", "/")
	f.Add("4:cpu,memory:/x y/../..\n", `/x\040y`)
	f.Fuzz(func(t *testing.T, membership, root string) {
		if len(strings.Fields("x"+root+"x")) > 1 || root == "" || root == "-" {
			return // The kernel escapes spaces, and a root is a path.
		}
		mounts := fmt.Sprintf("1 1 0:1 %s /mnt rw - cgroup2 none rw\n2 1 0:2 %[1]s /mnt rw - cgroup none rw,memory\n", root)
		own, _ := cgroups.ParsePlacement(membership, mounts) // After an error there are no files.
		for _, name := range limitFiles(own) {
			if !strings.HasPrefix(name, "/mnt/") {
				t.Errorf("got %q", name)
			}
		}
	})
}
