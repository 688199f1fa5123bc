package daemon

import (
	"reflect"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/queue"
)

func TestWorkspacesGetCoresThatRunsCanSpare(t *testing.T) {
	for _, c := range []struct {
		runs, daemon, listed []int
		cpus                 int
		want                 queue.Share
	}{
		{[]int{0, 1}, nil, nil, 1, queue.Share{Borrow: true}},
		{[]int{1, 2}, []int{0}, []int{3}, 1, queue.Share{Cores: []int{3}}},
		{[]int{1, 2}, []int{0}, nil, 2, queue.Share{Cores: []int{0}}},
		{[]int{1}, []int{0}, nil, 1, queue.Share{Cores: []int{0}}},
		{[]int{0}, nil, nil, 1, queue.Share{}},
	} {
		cfg := config.Default()
		cfg.Workspaces.Cores, cfg.Limits.Default.CPUs, c.want.Memory, c.want.Overcommit = c.listed, c.cpus, 4*api.GiB, 1
		have := Capacity{Layout: queue.Layout{Runs: c.runs, Daemon: c.daemon}, Memory: 8 * api.GiB}
		if got := have.workspaceShare(cfg); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
