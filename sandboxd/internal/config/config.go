// Package config reads the daemon's TOML configuration, and applies its limits
// to requests.
//
//	cfg, err := config.Load(config.DefaultPath, false)
//	limits, refusal := cfg.Limits.Resolve(run.Limits)
//
// config.toml, beside this file, shows every key with its default. A key is the name
// of its field in Config, in snake case.
package config

import (
	_ "embed"
	"log/slog"
	"path/filepath"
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
	SeparateCallers bool
	// AdminGroup's members then see every caller's, as root does. It may be empty.
	AdminGroup string
}

// Languages says where the operator's language definitions are, and how they are prepared.
type Languages struct {
	// Dir holds one TOML file for each language. It need not exist.
	Dir string
	// WarmAhead has the toolchains' warm caches made while cores are idle.
	WarmAhead bool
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
	Ready    int
	FirstUID int
	UIDCount int `toml:"uid_count"`
}

// Rootfs lists the host paths that a box sees, read-only.
type Rootfs struct {
	// Paths replaces the default paths unless it is empty.
	Paths      []string
	ExtraPaths []string
}

// Seccomp adds to the built-in system call policies.
type Seccomp struct {
	// Profiles maps a policy's name to the path of an OCI or Docker JSON profile.
	Profiles map[string]string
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
		Isolate:   Isolate{MaxBoxes: 4096, Memory: api.GiB, Disk: api.GiB, Inodes: 1 << 16},
		Queue:     defaultQueue(),
		Retention: defaultRetention(),
		Service:   Service{DrainTimeout: 30 * time.Second},
		Languages: Languages{Dir: "/etc/sandboxd/languages.d", WarmAhead: true},

		Workspaces: defaultWorkspaces(),
	}
}

// Images configures the image store.
type Images struct {
	// Group's members may import, tag and remove images, as root may. It may be empty.
	Group string
	// MaxSize and MaxEntries bound one image, unpacked.
	MaxSize    api.Size
	MaxEntries int
}

// MaxDrainTimeout bounds Service.DrainTimeout.
const MaxDrainTimeout = time.Hour

//go:embed config.toml
var defaultFile string

// DefaultFile returns the commented file that shows every key with its default.
func DefaultFile() string { return defaultFile }

// Service configures how the daemon stops.
type Service struct {
	// DrainTimeout is how long running work may go on once the daemon is told to stop.
	DrainTimeout time.Duration
}

// defaultIsolateRoot is where judges written for isolate look for their boxes.
const defaultIsolateRoot = "/var/local/lib/isolate"

// Isolate configures the numbered boxes behind the isolate command line.
type Isolate struct {
	// Root holds the boxes. See Config.IsolateRoot.
	Root string
	// ShareNet lets a run ask for its caller's network.
	ShareNet bool
	// MaxBoxes of zero turns numbered boxes off.
	MaxBoxes int
	// Memory is the limit of a run that sets none.
	Memory api.Size
	// Disk and Inodes are the quota of a box that asks for none, and the most that one gets.
	Disk   api.Size
	Inodes int
}

// IsolateRoot returns the directory of the numbered boxes. Only the host's main
// daemon gets the well-known one. Another's is beside its state, which callers cannot enter.
func (c Config) IsolateRoot() string {
	switch state := filepath.Clean(c.StateDir); {
	case c.Isolate.Root != "":
		return filepath.Clean(c.Isolate.Root)
	case state == Default().StateDir:
		return defaultIsolateRoot
	default:
		return state + "-boxes"
	}
}
