package terminal

import (
	"cmp"
	"log/slog"
	"slices"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// group is the terminals of one workspace.
type group struct {
	set    *Set
	id     string
	log    *slog.Logger
	folder *folder
	// users is guarded by Set.mu.
	users int
	// changing is held while a terminal is opened or a recording deleted, so that names
	// and bounds hold. It is taken before mu.
	changing sync.Mutex

	mu     sync.Mutex
	loaded bool
	// running is oldest first.
	running []*terminal
	// ended has those with a recording.
	ended []api.Terminal
}

func (g *group) load() (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.loaded {
		g.ended, err = g.folder.load()
		g.loaded = err == nil
	}
	return err
}

func (g *group) list() []api.Terminal {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.listLocked()
}

func (g *group) listLocked() []api.Terminal {
	all := slices.Clone(g.ended)
	for _, t := range g.running {
		all = append(all, t.describe())
	}
	slices.SortFunc(all, func(a, b api.Terminal) int { return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID)) })
	return all
}

// find returns a terminal's description and, unless it has ended, the terminal.
func (g *group) find(ref string) (api.Terminal, *terminal, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	all := g.listLocked()
	slices.Reverse(all)
	i := slices.IndexFunc(all, func(d api.Terminal) bool { return d.ID == ref })
	if i < 0 {
		i = slices.IndexFunc(all, func(d api.Terminal) bool { return d.Name == ref })
	}
	if i < 0 {
		return api.Terminal{}, nil, refuse.Request(api.CodeNotFound, "the workspace has no terminal %.70q", ref)
	}
	return all[i], g.oldestLocked(func(t *terminal) bool { return t.id == all[i].ID }), nil
}

func (g *group) findRecorded(ref string) (api.Terminal, error) {
	found, _, err := g.find(ref)
	if err == nil && found.Recording == nil {
		err = refuse.Request(api.CodeNotFound, "the terminal %s is not recorded", found.ID)
	}
	return found, err
}

// oldest returns the first running terminal that matches, or nil.
func (g *group) oldest(matches func(*terminal) bool) *terminal {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.oldestLocked(matches)
}

func (g *group) oldestLocked(matches func(*terminal) bool) *terminal {
	if i := slices.IndexFunc(g.running, matches); i >= 0 {
		return g.running[i]
	}
	return nil
}

func (g *group) count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.running)
}

func (g *group) add(t *terminal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running = append(g.running, t)
}

// retire takes a terminal's last description.
func (g *group) retire(last api.Terminal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running = slices.DeleteFunc(g.running, func(t *terminal) bool { return t.id == last.ID })
	if last.Recording != nil {
		g.ended = append(g.ended, last)
	}
}

func (g *group) deleteRecording(ref string) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	found, err := g.findRecorded(ref)
	if err != nil {
		return err
	} else if found.State == api.TerminalRunning {
		return refuse.Request(api.CodeInUse, "the terminal %s is still being recorded: close it first", found.ID)
	}
	if err := g.folder.remove(found); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.ended = slices.DeleteFunc(g.ended, func(d api.Terminal) bool { return d.ID == found.ID })
	return nil
}
