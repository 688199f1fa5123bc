package build

import (
	"maps"

	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// Reloaded returns a builder for the languages and boxes of a new configuration, and has
// the warm caches of the host's languages made. b goes on serving the work that it has.
func (b *Builder) Reloaded(runs *runner.Runner, catalog *language.Catalog) *Builder {
	next := b.With(runs)
	next.cfg.Catalog = catalog

	// A new root or profile may be the cure for what has failed.
	b.mu.Lock()
	maps.DeleteFunc(b.probes, func(_ string, p probe) bool { return p.failure != "" })
	b.mu.Unlock()
	b.warmer.mu.Lock()
	b.warmer.pending, b.warmer.failed = nil, nil
	b.warmer.mu.Unlock()

	if b.cfg.WarmAhead {
		next.warmAll(catalog.All())
	}
	return next
}
