package config

import (
	"path/filepath"

	"github.com/sandboxd/sandboxd/client/api"
)

// defaultIsolateRoot is where judges written for isolate look for their boxes.
const defaultIsolateRoot = "/var/local/lib/isolate"

// Isolate configures the numbered boxes behind the isolate command line.
type Isolate struct {
	// Root holds the boxes. See Config.IsolateRoot.
	Root string
	// ShareNet lets a run ask for the host's network.
	ShareNet bool
	MaxBoxes int
	// Memory is the limit of a run that sets none.
	Memory api.Size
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

type isolateTable struct {
	Root     string `toml:"root"`
	ShareNet bool   `toml:"share_net"`
	MaxBoxes *int   `toml:"max_boxes"`
	Memory   text   `toml:"memory"`
}

func (t isolateTable) isolate(r *report, base Isolate) Isolate {
	if t.Root != "" {
		checkPath(r, "isolate.root", t.Root)
	}
	if t.MaxBoxes != nil && *t.MaxBoxes == 0 { // This turns numbered boxes off.
		t.MaxBoxes, base.MaxBoxes = nil, 0
	}
	return Isolate{
		Root:     t.Root,
		ShareNet: t.ShareNet,
		MaxBoxes: count(r, "isolate.max_boxes", t.MaxBoxes, base.MaxBoxes),
		Memory:   t.Memory.size(r, "isolate.memory", base.Memory),
	}
}
