package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

// A workspace's folder comes before its disk, and goes after it. The workspace exists while
// the folder has a record, so a folder without one is what a crash has left.
const (
	recordsDir   = "workspaces"
	recordName   = "record.json"
	recordFormat = 1
	// usedName has the last figures for the files, and the time of the last use as its own. It is never synced.
	usedName = "used.json"
	// downtimeGrace is the idle time that a workspace has left, at least, when the daemon starts.
	downtimeGrace = time.Hour
)

// record is what is stored of a workspace, once.
type record struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Parent string `json:"parent,omitempty"`
	Owner  uint32 `json:"owner_uid"`
	// Apart says that callers are kept apart, so that its tenant gives it no quota of its own.
	Apart bool `json:"apart,omitzero"`
	// Spec has its defaults filled in, and names the image by digest.
	Spec    api.WorkspaceSpec `json:"spec"`
	Created time.Time         `json:"created_at"`
}

// Dir returns the folder, below the state directory, for what the server keeps of a workspace.
// It is removed with the workspace.
func Dir(id string) string { return filepath.Join(recordsDir, id) }

func (r *Registry) path(id string, name ...string) string {
	return filepath.Join(append([]string{r.cfg.StateDir, Dir(id)}, name...)...)
}

func (r *Registry) makeFolder(id string) error {
	if err := os.Mkdir(r.path(id), 0o700); err != nil {
		return err
	}
	return disk.Sync(r.path(""))
}

func (r *Registry) writeRecord(w *workspace) error {
	data, err := json.Marshal(w.record)
	if err != nil {
		return err
	}
	if err := disk.Replace(r.path(w.ID, recordName), data); err != nil {
		return err
	}
	return disk.Sync(r.path(w.ID))
}

// erase removes all that is stored of a workspace. If it fails half-way, the next daemon goes on.
func (r *Registry) erase(id string) error {
	switch err := os.Remove(r.path(id, recordName)); {
	case err == nil:
		if err := disk.Sync(r.path(id)); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	if err := r.cfg.Host.RemoveDisk(id); err != nil {
		return err
	}
	return os.RemoveAll(r.path(id))
}

// saveUse needs Registry.mu. Without it a workspace only seems to have been idle for longer.
func (r *Registry) saveUse(w *workspace) {
	data, _ := json.Marshal(w.files) // Numbers always encode.
	_ = os.WriteFile(r.path(w.ID, usedName), data, 0o600)
	_ = os.Chtimes(r.path(w.ID, usedName), w.lastUsed, w.lastUsed)
}

// load puts the stored workspaces in the registry, stopped. One that cannot be read stays as it is.
func (r *Registry) load() error {
	if err := os.MkdirAll(r.path(""), 0o700); err != nil {
		return err
	}
	entries, err := os.ReadDir(r.path(""))
	for _, entry := range entries {
		w, err := r.read(entry.Name())
		if errors.Is(err, fs.ErrNotExist) {
			err = r.erase(entry.Name())
		} else if err == nil {
			r.mu.Lock()
			r.enlist(w)
			r.publish(w)
			r.mu.Unlock()
		}
		if err != nil {
			r.cfg.Log.Error("cannot open a stored workspace", "workspace", entry.Name(), "error", err)
		}
	}
	return err
}

func (r *Registry) read(id string) (*workspace, error) {
	data, err := os.ReadFile(r.path(id, recordName))
	if err != nil {
		return nil, err
	}
	var stored record
	if err := json.Unmarshal(data, &stored); err != nil {
		return nil, err
	} else if stored.Format != recordFormat || stored.ID != id {
		return nil, fmt.Errorf("its record has the format %d and the id %.40q; this daemon reads the format %d", stored.Format, stored.ID, recordFormat)
	}
	w := newWorkspace(stored)
	// Nobody could use it while the daemon was down.
	idle := w.Spec.Limits.Idle.Std()
	w.lastUsed = time.Now().Add(min(idle, downtimeGrace) - idle)
	if info, err := os.Stat(r.path(id, usedName)); err != nil {
		w.lastUsed = time.Now()
	} else if info.ModTime().After(w.lastUsed) {
		w.lastUsed = info.ModTime()
	}
	if data, err := os.ReadFile(r.path(id, usedName)); err == nil {
		_ = json.Unmarshal(data, &w.files) // The next start measures them.
	}
	if w.Spec.Image != "" {
		// Its disk has all that it needs, so it works even if the image is gone.
		w.image, _ = r.cfg.Images("image", w.Spec.Image)
	}
	return w, nil
}
