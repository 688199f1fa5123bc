// Package config reads the daemon's TOML configuration, and applies its limits
// to requests.
//
//	cfg, err := config.Load(config.DefaultPath, false)
//	limits, refusal := cfg.Limits.Resolve(run.Limits)
//
// config.toml, beside this file, shows every key with its default.
package config

import (
	"log/slog"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// DefaultPath is the file that the daemon reads when none is named.
const DefaultPath = "/etc/sandboxd/config.toml"

// Config is everything that an operator can set.
type Config struct {
	Socket   string
	StateDir string
	// Group owns the socket; its members may use the daemon.
	Group     string
	LogLevel  slog.Level
	Access    Access
	Limits    Limits
	Files     Files
	Queue     Queue
	Boxes     Boxes
	Rootfs    Rootfs
	Seccomp   Seccomp
	Languages Languages
	Service   Service
	Retention Retention
	Images    Images
	Isolate   Isolate

	Workspaces Workspaces
	// Networks holds the allowlists by name.
	Networks map[string]Network
}

// Access says whether callers are kept apart.
type Access struct {
	// SeparateCallers makes what a caller stores and queues belong to its UID.
	SeparateCallers bool `toml:"separate_callers"`
	// AdminGroup's members then see every caller's, as root does. It may be empty.
	AdminGroup string `toml:"admin_group"`
}

// Languages says where the operator's language definitions are.
type Languages struct {
	// Dir holds one TOML file for each language. It need not exist.
	Dir string `toml:"dir"`
}

// Files configures the file store.
type Files struct {
	// MaxSize bounds one stored file.
	MaxSize api.Size
}

// Boxes configures the stock of boxes and their UIDs. A zero leaves the choice
// to package isolate.
type Boxes struct {
	// Ready is how many boxes are built ahead of demand.
	Ready    int `toml:"ready"`
	FirstUID int `toml:"first_uid"`
	UIDCount int `toml:"uid_count"`
}

// Rootfs lists the host paths that a box sees, read-only.
type Rootfs struct {
	// Paths replaces the default paths unless it is empty.
	Paths      []string `toml:"paths"`
	ExtraPaths []string `toml:"extra_paths"`
}

// Seccomp adds to the built-in system call policies.
type Seccomp struct {
	// Profiles maps a policy's name to the path of an OCI or Docker JSON profile.
	Profiles map[string]string `toml:"profiles"`
}

// Default returns the configuration that applies without a file.
func Default() Config {
	return Config{
		Socket:   "/run/sandboxd/sandboxd.sock",
		StateDir: "/var/lib/sandboxd",
		Group:    "sandboxd",
		LogLevel: slog.LevelInfo,
		Limits: Limits{
			Default: api.Limits{
				CPU:       api.Duration(10 * time.Second),
				Memory:    256 * api.MiB,
				Processes: 64,
				Output:    64 * api.MiB,
				Disk:      64 * api.MiB,
				CPUs:      1,
			},
			Max: api.Limits{
				CPU:       api.Duration(10 * time.Minute),
				Wall:      api.Duration(30 * time.Minute),
				Memory:    16 * api.GiB,
				Processes: 4096,
				Output:    4 * api.GiB,
				Disk:      4 * api.GiB,
				Stack:     16 * api.GiB,
				CPUs:      64,
			},
			Compile: api.Limits{
				CPU:       api.Duration(30 * time.Second),
				Wall:      api.Duration(2 * time.Minute),
				Memory:    2 * api.GiB,
				Processes: 256,
				Output:    api.GiB,
				Disk:      512 * api.MiB,
				Stack:     64 * api.MiB,
				CPUs:      1,
			},
		},
		Files:     Files{MaxSize: 4 * api.GiB},
		Images:    Images{MaxSize: 16 * api.GiB, MaxEntries: 1_000_000},
		Isolate:   Isolate{MaxBoxes: 4096, Memory: api.GiB},
		Queue:     defaultQueue(),
		Retention: defaultRetention(),
		Service:   Service{DrainTimeout: 30 * time.Second},
		Languages: Languages{Dir: "/etc/sandboxd/languages.d"},

		Workspaces: defaultWorkspaces(),
	}
}
