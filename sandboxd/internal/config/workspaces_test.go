package config

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

// sizes is limits with so many MiB of memory and disk.
func sizes(memory, disk api.Size) api.WorkspaceLimits {
	return api.WorkspaceLimits{Memory: memory * api.MiB, Disk: disk * api.MiB}
}

func TestEveryKeyOfWorkspacesTakesEffect(t *testing.T) {
	got := mustParse(t, `[workspaces]
max_count = 0
max_tenant_count = 2
memory = "3GiB"
tenant_memory = "1GiB"
allow_root = false
allow_boot = true
memory_overcommit = 4
disk_overcommit = 1.5
cores = [5, 4]
default = {memory = "64MiB", disk = "2MiB", inodes = 100, processes = 20, lifetime = "3s", idle = "2s", stop_after = "1s", cpu_weight = 7, cpu_percent = 9}
max = {memory = "65MiB", disk = "3MiB", inodes = 101, processes = 21, lifetime = "5s", idle = "4s", stop_after = "2s", cpu_weight = 8, cpu_percent = 10}`).Workspaces
	want := Workspaces{
		MaxTenantCount: 2, Memory: 3 * api.GiB, TenantMemory: api.GiB, Cores: []int{5, 4}, AllowBoot: true, MemoryOvercommit: 4, DiskOvercommit: 1.5,
		Default: api.WorkspaceLimits{Memory: 64 * api.MiB, Disk: 2 * api.MiB, Inodes: 100, Processes: 20, Lifetime: 3 * second, Idle: 2 * second,
			StopAfter: second, CPUWeight: 7, CPUPercent: 9},
		Max: api.WorkspaceLimits{Memory: 65 * api.MiB, Disk: 3 * api.MiB, Inodes: 101, Processes: 21, Lifetime: 5 * second, Idle: 4 * second,
			StopAfter: 2 * second, CPUWeight: 8, CPUPercent: 10},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	want.Cores = nil
	if live := defaultWorkspaces().WithLiveKeys(got); !reflect.DeepEqual(live, want) {
		t.Errorf("a reload gives %+v", live)
	}
}

func TestFaultsOfWorkspacesNameTheKey(t *testing.T) {
	for doc, want := range map[string]string{
		"max_count = -1":          "max_count: must not be negative",
		"max_tenant_count = 0":    "max_tenant_count: must be more",
		"memory = '1MiB'":         "memory: must be at least 32MiB",
		"tenant_memory = '1MiB'":  "tenant_memory: must be at least 32MiB",
		"cores = [1, 1]":          "cores: a CPU is listed twice",
		"max.memory = '1MiB'":     "max.memory: 1MiB is below",
		"default.idle = '400d'":   "default.idle: 9600h0m0s is above",
		"memory_overcommit = 0.5": "memory_overcommit: must be from 1 to 100",
		"disk_overcommit = nan":   "disk_overcommit: must be from 1 to 100",
	} {
		if _, err := parse("c.toml", []byte("[workspaces]\n"+doc)); err == nil || !strings.Contains(err.Error(), "c.toml:2: workspaces."+want) {
			t.Errorf("%s: got %v, want %s", doc, err, want)
		}
	}
}

func TestUnsetLimitsAreInheritedOrDefaultAndWithinTheMaximums(t *testing.T) {
	w := mustParse(t, "[workspaces]\nmax = {memory = '128MiB', cpu_percent = 50}\ndefault = {idle = '120d', stop_after = '10m'}").Workspaces
	got, err := w.Resolve(sizes(0, 1024), api.WorkspaceLimits{Processes: 20, Memory: api.GiB})
	want := api.WorkspaceLimits{
		Memory: 128 * api.MiB, Disk: api.GiB, Inodes: 65536, Processes: 20, CPUWeight: 100, CPUPercent: 50,
		Lifetime: 8 * 3600 * second, Idle: 120 * 24 * 3600 * second, StopAfter: 600 * second,
	}
	if err != nil || got != want {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBadLimitsOfAWorkspaceNameTheField(t *testing.T) {
	for want, asked := range map[string]api.WorkspaceLimits{
		"limits.memory_bytes: 31MiB is below the minimum of 32MiB": sizes(31, 0),
		"limits.cpu_weight: 10001 is above":                        {CPUWeight: 10001},
		"limits.cpu_percent: must not be negative":                 {CPUPercent: -1},
		"limits.stop_after_ms: 1ns is below":                       {StopAfter: 1},
		"limits.disk_bytes: 9GiB is above the maximum of 8GiB":     sizes(0, 9<<10),
		"limits.inodes: must not be negative":                      {Inodes: -1},
		"limits.processes: 1 is below":                             {Processes: 1},
		"limits.lifetime_ms: ":                                     {Lifetime: math.MaxInt64},
		"limits.idle_ms: 1ns is below":                             {Idle: 1},
	} {
		_, err := defaultWorkspaces().Resolve(asked, api.WorkspaceLimits{})
		refusal, ok := errors.AsType[*api.Error](err)
		if !ok || refusal.Code != api.CodeInvalidRequest || !strings.HasPrefix(refusal.Message, want) || !strings.HasPrefix(want, refusal.Field+":") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestResolvedLimitsCanBeAskedForAndInherited(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draw := func() api.Size { return api.Size(random.IntN(2) * random.IntN(1<<random.IntN(13))) }
	var parent, none api.WorkspaceLimits
	for range 5000 {
		w := defaultWorkspaces()
		w.Max.Memory, w.Max.Disk = (32+draw())*api.MiB, (1+draw())*api.MiB
		asked := sizes(draw(), draw())
		got, err := w.Resolve(asked, parent)
		if err != nil {
			if asked == none {
				t.Fatalf("within %+v, a plain fork of %+v is refused: %v", w.Max, parent, err)
			}
			continue
		}
		again, _ := w.Resolve(got, none)
		forked, _ := w.Resolve(none, got)
		if again != got || forked != got || asked.Memory != 0 && got.Memory != asked.Memory || asked.Disk != 0 && got.Disk != asked.Disk {
			t.Fatalf("within %+v, %+v gave %+v, then %+v and %+v", w.Max, asked, got, again, forked)
		}
		if parent = got; random.IntN(2) == 0 {
			parent = none
		}
	}
}

func TestTheShareOfWorkspacesLeavesRunsEnough(t *testing.T) {
	for _, c := range []struct {
		doc                    string
		budget, share, initial api.Size
	}{
		{"", 16384, 8192, 512},
		{"", 600, 300, 300},
		{"", 400, 144, 144},
		{"", 200, 0, 512},
		{"memory = '14GiB'", 16384, 14336, 512},
		{"tenant_memory = '100MiB'", 16384, 8192, 100},
	} {
		cfg := mustParse(t, "[workspaces]\n"+c.doc)
		w, err := cfg.Workspaces.Fit(c.budget*api.MiB, cfg.Limits)
		if err != nil || w.Memory != c.share*api.MiB || w.Default.Memory != c.initial*api.MiB {
			t.Errorf("%+v: got %+v, %v", c, w, err)
		}
	}
	cfg := mustParse(t, "workspaces.memory = '15GiB'")
	if _, err := cfg.Workspaces.Fit(16*api.GiB, cfg.Limits); err == nil || !strings.Contains(err.Error(), "runs and builds need 2GiB") {
		t.Errorf("got %v", err)
	}
}
