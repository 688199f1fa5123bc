package build

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/hostfault"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// flagsMark is in the name of a cache that belongs to a set of flags, and in no language's id.
const flagsMark = "~"

// warmCache names what a language's warm step makes, whether or not that exists.
type warmCache struct {
	// by is the builder whose boxes have the language's toolchain.
	by    *Builder
	lang  *language.Language
	flags []string
	path  string
}

// warmCacheOf returns the cache for builds with these flags, if there can be one.
func (b *Builder) warmCacheOf(l *language.Language, identity string, flags []string) (_ warmCache, ok bool) {
	c := warmCache{by: b, lang: l, path: b.shared("warm", identity)}
	if l.Warm.Flags.Regexp == nil || len(flags) == 0 {
		return c, len(l.Warm.Argv) > 0
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", flags))
	c.flags, c.path = flags, b.shared("warm", fmt.Sprintf("%x%s%s", sum[:16], flagsMark, identity))
	return c, !slices.ContainsFunc(flags, func(flag string) bool { return !l.Warm.Flags.MatchString(flag) })
}

// compileWarm runs the compiler, with its warm cache if that is ready. How the build ends
// does not depend on whether it was.
func (b *Builder) compileWarm(ctx context.Context, p *plan, made *entry) (runner.Outcome, error) {
	c, ok := b.warmCacheOf(p.lang, p.toolchain.identity, p.request.Flags)
	if !ok {
		return b.runCompiler(ctx, p, made, nil)
	}
	b.warmInUse.RLock()
	defer b.warmInUse.RUnlock()
	found, err := b.checkWarm(c)
	if err != nil && b.waitsFor(c) {
		if found, err = b.awaitWarm(ctx, c); err != nil && !c.lang.Warm.Optional {
			return runner.Outcome{}, fmt.Errorf("warm the toolchain's cache: %w", err)
		}
	}
	if err != nil {
		b.missWarm(c)
		out, err := b.runCompiler(ctx, p, made, nil)
		if err != nil || out.Status == api.StatusOK || refused(out) || !b.cfg.WarmAhead {
			return out, err
		}
		// It met a limit, which it may keep to with the cache.
		if found, err = b.awaitWarm(ctx, c); err != nil || found.shadowedBy(p.files) {
			return out, ctx.Err()
		}
	}
	if c.lang.Warm.Optional && found.shadowedBy(p.files) {
		return b.runCompiler(ctx, p, made, nil)
	}
	return b.compileWith(ctx, p, made, c)
}

// compileWith uses a cache that has just been found intact.
func (b *Builder) compileWith(ctx context.Context, p *plan, made *entry, c warmCache) (runner.Outcome, error) {
	dir, err := os.Open(c.path)
	if err != nil {
		return runner.Outcome{}, err
	}
	defer func() { _ = dir.Close() }()
	markUsed(c.path)
	out, err := b.runCompiler(ctx, p, made, dir)
	if err != nil {
		return out, err
	}
	_, damage := b.checkWarm(c)
	// Without the cache, a build that ran out of time would only be slower.
	doubted := c.lang.Warm.ConfirmFailure && out.Status != api.StatusOK && out.Status != api.StatusTimeLimit && out.Status != api.StatusWallLimit
	switch {
	case hostfault.Passing(damage):
		return out, damage
	case damage != nil && !c.lang.Warm.Optional:
		return out, fmt.Errorf("the warm cache of %s was damaged during the build; submit again", p.lang.ID)
	case damage != nil || doubted:
		return b.runCompiler(ctx, p, made, nil)
	}
	return out, nil
}

// waitsFor reports whether a build has a missing cache made first. A daemon that makes
// none ahead lives briefly, so that pays only if the cache outlasts it or saves much.
func (b *Builder) waitsFor(c warmCache) bool {
	w := c.lang.Warm
	return !w.Optional || !b.cfg.WarmAhead && (w.WorthWaiting || b.cfg.ToolchainDir != b.cfg.Dir)
}

// awaitWarm makes a cache now. The step goes on when ctx ends, for the next build to use.
func (b *Builder) awaitWarm(ctx context.Context, c warmCache) (*intactCache, error) {
	unlock, err := b.locks.Lock(ctx, c.path)
	if err != nil {
		return nil, err
	}
	done := make(chan error, 1)
	b.workers.Go(func() {
		defer unlock()
		done <- b.tryWarm(b.life, c, api.PriorityLive, runner.Placement{})
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return b.checkWarm(c)
	}
}

// shadowedBy reports whether a compiler could take one of the submitted files for one that the
// cache was made from, as a submitted math.h for /usr/include/math.h.
func (c *intactCache) shadowedBy(files map[string]api.Source) bool {
	for name := range files {
		below := "/" + name
		if slices.ContainsFunc(c.inputs, func(input string) bool { return strings.HasSuffix(input, below) }) {
			return true
		}
	}
	return false
}

// addRunFiles gives a program the files of the warm cache that speed its runs up, if they are
// ready. A deterministic one never gets them, since they can change the runtime's hash codes.
func (b *Builder) addRunFiles(p *Program) {
	c, ok := b.warmCacheOf(p.lang, p.identity, nil)
	if !ok || len(p.lang.Warm.RunFiles) == 0 || p.deterministic {
		return
	}
	found, err := b.checkWarm(c)
	if err != nil {
		return
	}
	found.storing.Lock()
	defer found.storing.Unlock()
	files := maps.Clone(p.files)
	for _, name := range p.lang.Warm.RunFiles {
		// The store's copy is checked and mounted like any other of the program's files.
		if _, err := b.cfg.Runner.Store.Pin(&p.pins, found.stored[name]); err != nil {
			if found.stored[name], err = b.storeRunFile(c, name); err != nil {
				return
			}
			if _, err := b.cfg.Runner.Store.Pin(&p.pins, found.stored[name]); err != nil {
				return
			}
		}
		files[path.Join(language.WarmDir, name)] = api.Stored(found.stored[name])
	}
	p.files, p.values.Warm = files, p.lang.Warm.RunArgs
}

func (b *Builder) storeRunFile(c warmCache, name string) (api.FileID, error) {
	file, err := os.Open(filepath.Join(c.path, name))
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	stored, err := b.cfg.Runner.Store.PutBuilt(file)
	if err == nil {
		_, err = b.checkWarm(c)
	}
	if err != nil {
		return "", err
	}
	return stored.ID, nil
}
