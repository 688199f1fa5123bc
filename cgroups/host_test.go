package cgroups

import (
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestOwnCgroupIsFoundInEachLayout(t *testing.T) {
	mounts, err := mountinfo.GetMountsFromReader(strings.NewReader(`1 0 0:1 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct
2 0 0:2 /docker/a /cg/memory rw - cgroup cgroup rw,memory
3 0 0:3 / /cg/unified rw - cgroup2 cgroup2 rw
`), nil)
	check(t, err)
	for _, c := range []struct{ membership, controller, dir, problem string }{
		{"3:cpu,cpuacct:/a:b\n", "cpuacct", "/cg/cpu,cpuacct/a:b", ""},
		{"4:memory:/docker/a\n", "memory", "/cg/memory", ""},
		{"4:memory:/docker/a/b\n", "memory", "/cg/memory/b", ""},
		{"4:memory:/docker/ab\n", "memory", "", "no mount"},
		{"4:memory:/\n0::/x\n", "pids", "", "pids controller is not mounted"},
		{"1:name=systemd:/y\n0::/x\n", unified, "/cg/unified/x", ""},
		{"0::/\n", unified, "/cg/unified", ""},
		{"0::/../x\n", unified, "", "no mount"},
	} {
		own, err := host{own: parseMembership(c.membership), mounts: mounts}.locate(c.controller)
		if c.problem != "" {
			wantError(t, err, c.problem)
		} else if err != nil || own.dir != c.dir {
			t.Errorf("%q: got %q, %v; want %q", c.membership, own.dir, err, c.dir)
		}
	}
}

func TestOnlyAWholeLineWithTheExactKeyIsRead(t *testing.T) {
	text := []byte("oom_kill_disable 0\noom 3\noom_kill 7\nmax 12")
	if n, err := (file{}).parseInt(text, "oom_kill"); n != 7 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
	_, err := file{path: "events"}.parseInt(text, "max")
	wantError(t, err, `parse events: no value for "max"`)
}
