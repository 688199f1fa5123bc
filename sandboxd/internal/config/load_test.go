package config

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

func mustParse(t *testing.T, doc string) Config {
	t.Helper()
	cfg, err := parse("c.toml", []byte(doc))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestShippedFileShowsTheDefaults(t *testing.T) {
	data, err := os.ReadFile("config.toml")
	if err != nil {
		t.Fatal(err)
	}
	uncommented := regexp.MustCompile(`(?m)^#(\w)`).ReplaceAllString(string(data), "$1")
	for _, doc := range []string{string(data), uncommented} {
		if got := mustParse(t, doc); !reflect.DeepEqual(got, Default()) {
			t.Errorf("got %+v\nwant %+v", got, Default())
		}
	}
}

func TestMissingFileIsAnErrorOnlyWhenRequired(t *testing.T) {
	path := filepath.Join(t.TempDir(), "none.toml")
	if cfg, err := Load(path, false); err != nil || !reflect.DeepEqual(cfg, Default()) {
		t.Errorf("optional: %+v, %v", cfg, err)
	}
	if _, err := Load(path, true); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("required: %v", err)
	}
}

func TestUnreadableOrEndlessFileIsRefused(t *testing.T) {
	for _, path := range []string{t.TempDir(), "/dev/zero"} {
		if _, err := Load(path, false); err == nil || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestEveryKeyTakesEffect(t *testing.T) {
	path := filepath.Join(t.TempDir(), "c.toml")
	err := os.WriteFile(path, []byte(`
socket = "/s"
state_dir = "/d"
group = "judge"
log_level = "debug"
isolate = {root = "/b", share_net = true, max_boxes = 3, memory = "5MiB", disk = "6MiB", inodes = 7}
files.max_size = "1000B"
service.drain_timeout = "5s"
queue = {cores = [3, 1], daemon_cores = [0], memory = "1GiB", max_waiting = 0, max_tenant_waiting = 5, batch_share = 0.25, weights = {a = 2, "" = 0.5}}
boxes = {ready = 4, first_uid = 100000, uid_count = 50}
rootfs = {paths = ["/usr"], extra_paths = ["/opt/x"]}
seccomp.profiles.docker = "/p.json"
languages = {dir = "/l", warm_ahead = false}
images = {group = "ops", max_size = "2GiB", max_entries = 9}
[limits]
compile = {cpu = "1s", wall = "2s", memory = "3GiB", processes = 4, output = "5MiB", disk = "6MiB", stack = "7MiB", cpus = 2}
default = {cpu = "1.5s", wall = "2s", memory = "3MiB", processes = 4, output = "5KiB", disk = "6m", stack = "7MiB", cpus = 8}
max = {cpu = "1m", wall = "2m", memory = "3GiB", processes = 40, output = "5GiB", disk = "6GiB", stack = "7GiB", cpus = 80}
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	want := Config{
		Socket: "/s", StateDir: "/d", Group: "judge", LogLevel: slog.LevelDebug,
		Images: Images{Group: "ops", MaxSize: 2 * api.GiB, MaxEntries: 9},
		Files:  Files{MaxSize: 1000},
		Queue: Queue{
			Cores: []int{3, 1}, DaemonCores: []int{0}, Memory: api.GiB, MaxTenantWaiting: 5, BatchShare: 0.25,
			Weights: map[string]float64{"a": 2, "": 0.5},
		},
		Boxes:     Boxes{Ready: 4, FirstUID: 100000, UIDCount: 50},
		Rootfs:    Rootfs{Paths: []string{"/usr"}, ExtraPaths: []string{"/opt/x"}},
		Seccomp:   Seccomp{Profiles: map[string]string{"docker": "/p.json"}},
		Languages: Languages{Dir: "/l"},
		Service:   Service{DrainTimeout: 5 * time.Second},
		Retention: defaultRetention(),
		Isolate:   Isolate{Root: "/b", ShareNet: true, MaxBoxes: 3, Memory: 5 * api.MiB, Disk: 6 * api.MiB, Inodes: 7},

		Workspaces: defaultWorkspaces(),
		Limits: Limits{
			Compile: api.Limits{
				CPU: second, Wall: 2 * second, Memory: 3 * api.GiB,
				Processes: 4, Output: 5 * api.MiB, Disk: 6 * api.MiB, Stack: 7 * api.MiB, CPUs: 2,
			},
			Default: api.Limits{
				CPU: api.Duration(1500 * time.Millisecond), Wall: 2 * second, Memory: 3 * api.MiB,
				Processes: 4, Output: 5 * api.KiB, Disk: 6 * api.MiB, Stack: 7 * api.MiB, CPUs: 8,
			},
			Max: api.Limits{
				CPU: 60 * second, Wall: 120 * second, Memory: 3 * api.GiB,
				Processes: 40, Output: 5 * api.GiB, Disk: 6 * api.GiB, Stack: 7 * api.GiB, CPUs: 80,
			},
		},
	}
	if got, err := Load(path, true); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestLoweredMaximumLowersAnUnsetDefault(t *testing.T) {
	cfg := mustParse(t, "[limits.max]\nmemory = '128MiB'")
	if got := cfg.Limits.Default.Memory; got != 128*api.MiB {
		t.Errorf("default memory is %v", got)
	}
}

func TestFaultsNameTheLineAndTheKey(t *testing.T) {
	for _, c := range []struct{ doc, want string }{
		{"\nsokcet = '/s'", "2: sokcet: unknown key"},
		{"[limits.max]\n\nmem = '1GiB'", "3: limits.max.mem: unknown key"},
		{"\n[limit]\ncpu = '1s'", "2: limit: unknown key"},
		{"a = 1\nb = 2", "2: b: unknown key"},
		{`"\u001b[2J" = 1`, `1: "\x1b[2J: unknown key"`},
		{"\n[queue", "2: "},
		{"group = 'a'\ngroup = 'b'", "2: group: "},
		{"[limits.max]\ncpu = 1.5s", "2: "},
		{"socket = 5", "1: socket: this key does not take a TOML integer"},
		{"service.drain_timeout = '2h'", "1: service.drain_timeout: must be at most"},
		{"service.drain_timeout = '1d'", "1: service.drain_timeout: "},
		{"isolate.max_boxes = -1", "1: isolate.max_boxes: "},
		{"isolate.inodes = 0", "1: isolate.inodes: must be more than zero"},
		{"isolate.disk = '0B'", "1: isolate.disk: "},
		{"isolate.root = 'rel'", "1: isolate.root: "},
		{"queue.max_tenant_waiting = 0", "1: queue.max_tenant_waiting: must be more than zero"},
		{"queue = 1", "1: queue: this key does not take a TOML integer"},
		{"socket = 'rel'", "1: socket: "},
		{"socket = '/" + strings.Repeat("s", 107) + "'", "1: socket: "},
		{"state_dir = ''", "1: state_dir: "},
		{"group = ''", "1: group: "},
		{"log_level = 'loud'", "1: log_level: "},
		{"[limits.default]\ncpu = 'soon'", "2: limits.default.cpu: "},
		{"[limits.default]\ncpu = 'auto'", "2: limits.default.cpu: "},
		{"[limits.default]\ncpu = '0s'", "2: limits.default.cpu: "},
		{"[limits.default]\ncpu = ['1s']", "2: limits.default.cpu: "},
		{"[limits.default]\ncpu = '11m'", "2: limits.default.cpu: 11m0s is above"},
		{"[limits.default]\nmemory = 256", `2: limits.default.memory: "256" needs a unit`},
		{"[limits.default]\nmemory = '17179869185B'", "2: limits.default.memory: 17179869185B is above the maximum of 16GiB"},
		{"[limits.default]\nprocesses = 0", "2: limits.default.processes: "},
		{"[limits.max]\nwall = 'auto'", "2: limits.max.wall: "},
		{"[limits.max]\ncpu = '1000000h'", "2: limits.max.cpu: "},
		{"[limits]\nmax = {cpu = '1s', cpus = 'x', disk = '1m'}", "2: limits.max.cpus: "},
		{"[limits]\nmax = {stack = '1KiB'}", "2: limits.max.stack: 1KiB is below"},
		{"\nfiles.max_size = '-1'", "2: files.max_size: "},
		{"[queue]\ncores = [\n1,\n'x']", "4: queue.cores: "},
		{"[queue]\ncores = [1, 1]", "2: queue.cores: "},
		{"[queue]\nmemory = '1KiB'", "2: queue.memory: "},
		{"[queue]\nbatch_share = nan", "2: queue.batch_share: "},
		{"[queue.weights]\na = 1\nb = 0", "3: queue.weights.b: "},
		{"[queue]\ncores = [-1]", "2: queue.cores: "},
		{"[queue]\nmax_waiting = -1", "2: queue.max_waiting: "},
		{"[boxes]\nready = -1", "2: boxes.ready: "},
		{"[boxes]\nfirst_uid = 1000", "2: boxes.first_uid: "},
		{"[boxes]\nfirst_uid = 2147483647\nuid_count = 2", "3: boxes.uid_count: "},
		{"[rootfs]\npaths = ['usr']", "2: rootfs.paths: "},
		{"[rootfs]\nextra_paths = ['opt']", "2: rootfs.extra_paths: "},
		{"[seccomp.profiles]\nstrict = '/p'", "2: seccomp.profiles.strict: "},
		{"[seccomp.profiles]\n'a b' = '/p'", "2: seccomp.profiles.a b: "},
		{"[seccomp.profiles]\nmine = 'p'", "2: seccomp.profiles.mine: "},
	} {
		_, err := parse("c.toml", []byte(c.doc))
		if err == nil || !strings.Contains(err.Error(), "c.toml:"+c.want) {
			t.Errorf("%q: got %v, want %q", c.doc, err, c.want)
		}
		t.Log(err)
	}
}
