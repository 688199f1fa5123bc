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
cores = [5, 4]
default = {memory = "64MiB", disk = "2MiB", inodes = 100, processes = 20, lifetime = "3s", idle = "2s"}
max = {memory = "65MiB", disk = "3MiB", inodes = 101, processes = 21, lifetime = "5s", idle = "4s"}`).Workspaces
	want := Workspaces{
		MaxTenantCount: 2, Memory: 3 * api.GiB, TenantMemory: api.GiB, Cores: []int{5, 4},
		Default: api.WorkspaceLimits{Memory: 64 * api.MiB, Disk: 2 * api.MiB, Inodes: 100, Processes: 20, Lifetime: 3 * second, Idle: 2 * second},
		Max:     api.WorkspaceLimits{Memory: 65 * api.MiB, Disk: 3 * api.MiB, Inodes: 101, Processes: 21, Lifetime: 5 * second, Idle: 4 * second},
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
		"max_count = -1":                              "max_count: must not be negative",
		"max_tenant_count = 0":                        "max_tenant_count: must be more",
		"memory = '1MiB'":                             "memory: must be at least 32MiB",
		"tenant_memory = '1MiB'":                      "tenant_memory: must be at least 32MiB",
		"cores = [1, 1]":                              "cores: a CPU is listed twice",
		"max.memory = '1MiB'":                         "max.memory: 1MiB is below",
		"default.idle = '200h'":                       "default.idle: 200h0m0s is above",
		"default = {memory = '64MiB', disk = '1GiB'}": "default.disk: a workspace's files are kept in its memory",
	} {
		if _, err := parse("c.toml", []byte("[workspaces]\n"+doc)); err == nil || !strings.Contains(err.Error(), "c.toml:2: workspaces."+want) {
			t.Errorf("%s: got %v, want %s", doc, err, want)
		}
	}
}

func TestMemoryAndDiskMakeWayForEachOther(t *testing.T) {
	for _, c := range []struct {
		doc                    string
		asked, inherited, want api.WorkspaceLimits
	}{
		{want: sizes(512, 256)},
		{asked: sizes(128, 0), want: sizes(128, 64)},
		{asked: sizes(32, 0), want: sizes(32, 16)},
		{asked: sizes(4096, 0), want: sizes(4096, 256)},
		{asked: sizes(0, 1024), want: sizes(1280, 1024)},
		{asked: sizes(0, 8), want: sizes(512, 8)},
		{asked: sizes(64, 48), want: sizes(64, 48)},
		{inherited: sizes(64, 48), want: sizes(64, 48)},
		{asked: sizes(128, 0), inherited: sizes(512, 256), want: sizes(128, 112)},
		{doc: "max.memory = '128MiB'", want: sizes(128, 64)},
		{doc: "max.memory = '128MiB'", inherited: sizes(512, 256), want: sizes(128, 112)},
		{doc: "max.memory = '600MiB'", asked: sizes(0, 584), want: sizes(600, 584)},
		{doc: "default.disk = '1GiB'", want: sizes(1280, 1024)},
		{doc: "default = {memory = '64MiB', disk = '48MiB'}", want: sizes(64, 48)},
	} {
		got, err := mustParse(t, "[workspaces]\n"+c.doc).Workspaces.Resolve(c.asked, c.inherited)
		if err != nil || got.Memory != c.want.Memory || got.Disk != c.want.Disk {
			t.Errorf("%+v: got %v and %v, %v", c, got.Memory, got.Disk, err)
		}
	}
}

func TestBadLimitsOfAWorkspaceNameTheField(t *testing.T) {
	for want, asked := range map[string]api.WorkspaceLimits{
		"limits.memory_bytes: 31MiB is below the minimum of 32MiB": sizes(31, 0),
		"limits.disk_bytes: a workspace's files":                   sizes(64, 49),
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
		if err != nil || w.Memory != c.share*api.MiB || w.Default.Memory != c.initial*api.MiB || diskFault(w.Default) != "" {
			t.Errorf("%+v: got %+v, %v", c, w, err)
		}
	}
	cfg := mustParse(t, "workspaces.memory = '15GiB'")
	if _, err := cfg.Workspaces.Fit(16*api.GiB, cfg.Limits); err == nil || !strings.Contains(err.Error(), "runs and builds need 2GiB") {
		t.Errorf("got %v", err)
	}
}
