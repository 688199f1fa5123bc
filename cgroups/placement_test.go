package cgroups

import (
	"reflect"
	"testing"
)

func TestPlacementFollowsTheMemoryController(t *testing.T) {
	const (
		v1 = "1 0 0:1 /pod /my\\040cg rw - cgroup cgroup rw,memory\n"
		v2 = "2 0 0:2 / /cg ro - cgroup2 cgroup2 rw\n"
	)
	for _, c := range []struct {
		membership, mounts string
		want               Placement
	}{
		{"0::/a/b\n", v2, Placement{Version: V2, Mount: "/cg", Dir: "/cg/a/b", ReadOnly: true}},
		{"0::/a\n", v2 + "3 0 0:2 / /cg rw - cgroup2 cgroup2 rw\n", Placement{Version: V2, Mount: "/cg", Dir: "/cg/a"}},
		{"4:memory:/pod/a\n0::/\n", v1 + v2, Placement{Version: V1, Mount: "/my cg", Dir: "/my cg/a", MountedV1: []string{"rw", "memory"}}},
		{"4:memory:/\n0::/\n", v2, Placement{Version: V1}},
		{"0::/../outside\n", v2, Placement{Version: V2}},
	} {
		if got, err := ParsePlacement(c.membership, c.mounts); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%q: got %+v, %v; want %+v", c.membership, got, err, c.want)
		}
	}
	_, err := ParsePlacement("0::/\n", "no mount\n")
	wantError(t, err, "list mounts")
}
