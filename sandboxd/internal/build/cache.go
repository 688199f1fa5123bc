package build

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// entry is the outcome of a build, as it is cached.
type entry struct {
	OK      bool        `json:"ok"`
	Compile *api.Result `json:"compile,omitempty"`
	// Files are all in the store.
	Files map[string]api.Source `json:"files,omitempty"`
	Class string                `json:"class,omitempty"`
	// Tenant asked for the build first. It lets an erase find builds that no record names.
	Tenant string `json:"tenant,omitempty"`
	// cutShort says that a limit or a crash ended the build, which is then not cached.
	cutShort bool
}

// recall returns a cached build, or nil. A damaged entry is a miss, and so is
// one whose files have left the store.
func (b *Builder) recall(key string, p *plan) *Program {
	path := b.path("builds", key)
	data, err := os.ReadFile(path)
	var e entry
	if err != nil || json.Unmarshal(data, &e) != nil || !e.OK && e.Compile == nil {
		return nil
	}
	program, err := b.open(key, e, p)
	if err != nil {
		return nil
	}
	program.Cached = true
	b.cfg.OnLookup(true)
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > time.Hour {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // At worst the entry is removed early.
	}
	return program
}

func (b *Builder) remember(key string, e entry) {
	data, err := json.Marshal(e)
	if err != nil {
		b.cfg.Log.Warn("cannot encode a build", "error", err)
		return
	}
	b.save(b.path("builds", key), data)
}

// save writes a cache file at one stroke, by way of the tmp folder beside its own.
// A failure costs only the next reader's time.
func (b *Builder) save(path string, data []byte) {
	f, err := os.CreateTemp(filepath.Join(path, "../../tmp"), "entry")
	if err == nil {
		_, err = f.Write(data)
		if err = errors.Join(err, f.Close()); err == nil {
			err = os.Rename(f.Name(), path)
		}
		if err != nil {
			_ = os.Remove(f.Name())
		}
	}
	if err != nil {
		b.cfg.Log.Warn("cannot write to the build cache", "path", path, "error", err)
	}
}
