package build

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

const (
	// probeRetry is how long a failed probe is remembered. The toolchain may be repaired meanwhile.
	probeRetry      = time.Minute
	maxVersionBytes = 64
	// parallelProbes keeps one listing from filling the queue.
	parallelProbes = 4
)

// probe is what a toolchain printed when it was asked for its version.
type probe struct {
	identity, version, failure string
	at                         time.Time
}

// savedVersion is a successful probe in the cache.
type savedVersion struct {
	Version string `json:"version"`
}

func (p probe) describe(l *language.Language) api.Language {
	described := l.Describe()
	described.Version, described.Available, described.Reason = p.version, p.failure == "", p.failure
	return described
}

// Languages lists every language. The first call runs the toolchains whose
// versions are not cached yet.
func (b *Builder) Languages(ctx context.Context) []api.Language { return b.list(ctx, b.cfg.Catalog) }

func (b *Builder) list(ctx context.Context, catalog *language.Catalog) []api.Language {
	all := catalog.All()
	list := make([]api.Language, len(all))
	slots := make(chan struct{}, parallelProbes)
	var wg sync.WaitGroup
	for i, l := range all {
		if l.Missing != "" && l.Image == "" {
			list[i] = l.Describe()
			continue
		}
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			list[i] = b.describeLanguage(ctx, l)
		})
	}
	wg.Wait()
	return list
}

func (b *Builder) describeLanguage(ctx context.Context, l *language.Language) api.Language {
	if l.Image != "" {
		image, err := b.cfg.Runner.Acquire("image", l.Image)
		if err != nil {
			return probe{failure: err.Error()}.describe(l)
		}
		defer image.Release()
		if l = b.locateIn(image, l); l.Missing != "" {
			return l.Describe()
		}
	}
	found, err := b.probe(ctx, l, runner.Placement{})
	if err != nil {
		found.failure = err.Error()
	}
	return found.describe(l)
}

// probeKey lets an upgraded toolchain of the host take the place of the old one.
func probeKey(l *language.Language, identity string) string {
	if l.In != "" {
		return identity
	}
	return l.ID
}

func (b *Builder) knownProbe(l *language.Language, identity string) (probe, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.probes[probeKey(l, identity)]
	return p, p.identity == identity && (p.failure == "" || time.Since(p.at) < probeRetry)
}

// probe returns the toolchain's version, from memory, from the disk or from a box.
func (b *Builder) probe(ctx context.Context, l *language.Language, at runner.Placement) (probe, error) {
	identity := l.Identity()
	if p, ok := b.knownProbe(l, identity); ok {
		return p, nil
	}
	path := b.shared("versions", identity)
	unlock, err := b.locks.Lock(ctx, path)
	if err != nil {
		return probe{}, err
	}
	defer unlock()
	if p, ok := b.knownProbe(l, identity); ok {
		return p, nil
	}
	p := probe{identity: identity}
	if saved := (savedVersion{}); b.load(path, &saved) {
		p.version = saved.Version
	} else if p.version, p.failure, err = b.askVersion(ctx, l, at); err != nil {
		return probe{}, fmt.Errorf("read the version of %s: %w", l.ID, err)
	} else if p.failure == "" {
		b.save(path, savedVersion{p.version})
	}
	p.at = time.Now()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.probes[probeKey(l, identity)] = p
	return p, nil
}

func (b *Builder) askVersion(ctx context.Context, l *language.Language, at runner.Placement) (version, failure string, err error) {
	out, err := b.execute(ctx, toolRun(l, l.Version.Step, language.Values{}, b.ownLimits()), at, nil)
	if err != nil {
		return "", "", err
	}
	if out.Status != api.StatusOK {
		return "", "its version command failed in a box: " + summary(out), nil
	}
	printed := out.Stdout.String() + "\n" + out.Stderr.String()
	match := l.Version.Pattern.FindStringSubmatch(printed)
	if match == nil || !validVersion(match[1]) {
		return "", fmt.Sprintf("its version command printed no version: %.300q", strings.TrimSpace(printed)), nil
	}
	return match[1], "", nil
}

func validVersion(s string) bool {
	return s != "" && len(s) <= maxVersionBytes && !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' })
}

// ownLimits are for the steps that take no submitted input. Tight limits on
// compilers must not make a toolchain seem broken.
func (b *Builder) ownLimits() api.Limits {
	limits := b.cfg.Runner.Limits.Compile
	limits.CPU = max(limits.CPU, api.Duration(30*time.Second))
	limits.Wall = max(limits.Wall, api.Duration(2*time.Minute))
	limits.Memory = max(limits.Memory, 2*api.GiB)
	limits.Disk = max(limits.Disk, api.GiB)
	return limits
}
