package view

import (
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
)

func TestAFleetComparesHostsWithTheFastest(t *testing.T) {
	const ms = api.Duration(time.Millisecond)
	got := View{}.Fleet(&fleet.Overview{
		Live: 3, Batch: 1, Tenants: 2, Replicas: 3, Warnings: []string{"a\x1b is slow"},
		Workers: []fleet.Worker{
			{Host: "a\n", State: fleet.WorkerReady, Cores: 4, Running: 2, Calibration: 220 * ms, Version: "v1\a", Languages: []string{"c"}},
			{Host: "b", State: fleet.WorkerDraining, Cores: 8, Calibration: 200 * ms, Version: "v1"},
			{Host: "c", State: fleet.WorkerNoDaemon},
		},
	})
	const want = `1 of 3 workers ready, with 4 cores
queue: 3 live and 1 batch unfinished, of 2 tenants; kept on 3 NATS servers
warning: a\x1b is slow

host  state      jobs  cores  calibration  slower  languages  images  version
a\n   ready         2      4      220.0ms  +10.0%          1       0  v1\x07
b     draining      0      8      200.0ms   +0.0%          0       0  v1
c     no_daemon     0      0            -       -          0       0  -
`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestProgressInAFleetHasNoPosition(t *testing.T) {
	for message, want := range map[string]string{"": "queued", "no worker": "queued: no worker"} {
		if got := new(Progress).Update(api.Event{Kind: api.EventQueued, Queue: &api.QueuePlace{}, Message: message}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAReportNamesItsHost(t *testing.T) {
	if got := (View{}).Report(&api.Report{Host: "a\x1b", HostSubmission: "7"}); !strings.HasPrefix(got, `judged on a\x1b, as submission 7`) {
		t.Errorf("got %q", got)
	}
}
