package cgroups

import (
	"fmt"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func FuzzKeyedFilesGiveOnlyWholeValues(f *testing.F) {
	f.Add("oom 1\noom_group_kill 2", int64(345), uint8(1))
	f.Add("max\n\n oom_kill", int64(-1), uint8(0))
	f.Fuzz(func(t *testing.T, others string, value int64, cut uint8) {
		if strings.Contains("\n"+others, "\noom_kill ") {
			return
		}
		text := fmt.Appendf(nil, "%s\noom_kill %d\n", others, value)
		text = text[:max(0, len(text)-int(cut))]
		if got, err := (file{}).parseInt(text, "oom_kill"); (err == nil) != (cut == 0) || err == nil && got != value {
			t.Errorf("%q gave %d, %v", text, got, err)
		}
	})
}

func FuzzOwnCgroupLiesBelowItsMount(f *testing.F) {
	f.Add("0::/a:b/c\n4:cpu,memory:/x\n", "/")
	f.Add("0::/../../x", "/")
	f.Add("0::/docker/ab", "/docker/a")
	f.Fuzz(func(t *testing.T, membership, root string) {
		h := host{own: parseMembership(membership), mounts: []*mountinfo.Info{{FSType: "cgroup2", Root: root, Mountpoint: "/mnt"}}}
		if at, err := h.locate(unified); err == nil && !strings.HasPrefix(at.dir+"/", "/mnt/") {
			t.Errorf("got %+v", at)
		}
	})
}
