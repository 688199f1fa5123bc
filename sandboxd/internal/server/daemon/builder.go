package daemon

import (
	"context"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/build"
)

// currentBuilder hands what depends on the languages to the newest generation. All
// generations share the build cache, so the embedded builder serves the rest.
type currentBuilder struct {
	*build.Builder
	d *daemon
}

func (c currentBuilder) newest() *build.Builder { return c.d.current.Load().judge.Builder }

func (c currentBuilder) Languages(ctx context.Context) []api.Language {
	return c.newest().Languages(ctx)
}

func (c currentBuilder) ImageLanguages(ctx context.Context, ref string) ([]api.Language, error) {
	return c.newest().ImageLanguages(ctx, ref)
}

func (c currentBuilder) Definition(name, imageRef string) (api.LanguageDefinition, error) {
	return c.newest().Definition(name, imageRef)
}

func (c currentBuilder) PruneToolchains() error { return c.newest().PruneToolchains() }
