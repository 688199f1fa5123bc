// Package build turns sources into programs, in boxes, and remembers the results.
//
//	builder, err := build.New(build.Config{Catalog: catalog, Runner: runs, Dir: dir, Log: log, OnLookup: count})
//	program, err := builder.Build(ctx, build.Request{Language: "cpp", Files: files})
//	defer program.Close()
//	run, refusal := program.Run(limits, false, nil, nil) // if program.OK
//
// Dir holds caches only. Any entry may be removed while no build is using it:
//
//	builds/KEY     one build's result and its files' ids; modified when last used, to the hour
//	tmp/           being written; emptied by New
//
// ToolchainDir holds what depends on no submission:
//
//	versions/TOOL  a toolchain's version
//	warm/TOOL/     what a language's warm step made, and its checksum
//	warm/SET~TOOL/ the same for one set of the compiler's flags; modified when last used
//	tmp/           being written
package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/keylock"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

// MaxFiles bounds the files of a program, as submitted and as built. Each costs
// every test a mount.
const MaxFiles = 512

// Config holds what a Builder works with. Only ToolchainDir and WarmAhead are optional. Builds get Runner.Limits.Compile.
type Config struct {
	Catalog *language.Catalog
	Runner  *runner.Runner
	// Dir is the builder's alone, and is made if need be.
	Dir string
	// ToolchainDir may be shared with other builders. Empty means Dir.
	ToolchainDir string
	// WarmAhead has warm caches made in the background, so that no build waits for an optional one.
	WarmAhead bool
	Log       *slog.Logger
	// OnLookup is told whether each build was found in the cache.
	OnLookup func(hit bool)
}

// Programs of more than largeSource are built only maxLargeSources at a time, or alone.
const (
	largeSource     = api.MiB
	maxLargeSources = 32 * api.MiB
)

// Request asks for one program.
type Request struct {
	// Language is an id or an alias.
	Language string
	// Files have passed runner.CheckFiles, and the caller keeps the stored ones pinned.
	Files map[string]api.Source
	// Contestant says that the program is a solution, which needs a listed language.
	Contestant bool
	// Main names the file to start from, where the language cannot tell.
	Main string
	// Flags take the place of {flags} in the compiler's command.
	Flags []string
	// Limits, if set, replace all of the operator's for this build.
	Limits   api.Limits
	Tenant   string
	Priority api.Priority
	// Image is where the program is built and run, or nil for the host's root. The
	// caller keeps it pinned until the program is closed.
	Image runner.Image
	// ProblemImage says that the problem chose Image. The image's definition of the
	// language then comes before one of the host's that names an image.
	ProblemImage bool
	// Earlier is what built the program that this one repeats, if any. In the same image and
	// language, the definition then comes from the same source.
	Earlier api.Toolchain
	// Deterministic applies to the program's runs, and not to its build.
	Deterministic bool
	// Plain is as in api.Execution.
	Plain bool
	// Harness, if set, builds and runs Files as unit tests.
	Harness *language.Harness
	// User is who the compiler runs as. When nil, one is leased.
	User *boxes.User
	// Started, if set, is called when the compiler gets a core, so not on a cache hit.
	Started func()
}

// Builder is safe for concurrent use.
type Builder struct {
	cfg Config
	*common
}

// common is what a Builder shares with those that With makes of it.
type common struct {
	locks keylock.Locks[string]
	// life ends with Close, and bounds the work that outlives a request.
	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
	// warmInUse is read-locked by each build that has a warm cache mounted.
	warmInUse sync.RWMutex
	warmer    warmer
	// Cleaning a source copies it, so large ones take turns, to be built and to be checked.
	buildingLarge *semaphore.Weighted
	checkingLarge sync.Mutex

	mu     sync.Mutex
	probes map[string]probe // by probeKey
	images map[api.ImageDigest]*imageLanguages
	// intact has each warm cache, by path, as it was when its checksum last matched.
	intact map[string]*intactCache
}

// New returns a builder. It runs no toolchain, except in the background with WarmAhead.
func New(cfg Config) (*Builder, error) {
	cfg.ToolchainDir = cmp.Or(cfg.ToolchainDir, cfg.Dir)
	b := &Builder{cfg: cfg, common: &common{
		buildingLarge: semaphore.NewWeighted(int64(maxLargeSources)),
		probes:        map[string]probe{}, images: map[api.ImageDigest]*imageLanguages{}, intact: map[string]*intactCache{},
	}}
	if err := CheckPolicies(cfg.Catalog, cfg.Runner.Policies); err != nil {
		return nil, err
	}
	err := os.RemoveAll(b.path("tmp"))
	for _, dir := range []string{b.path("builds"), b.path("tmp"), b.shared("versions"), b.shared("warm"), b.shared("tmp")} {
		err = errors.Join(err, os.MkdirAll(dir, 0o700))
	}
	if err != nil {
		return nil, fmt.Errorf("open the build cache: %w", err)
	}
	b.life, b.end = context.WithCancel(context.Background())
	if cfg.WarmAhead {
		b.startWarmer()
	}
	return b, nil
}

// CheckPolicies refuses a language that names a seccomp policy which does not exist.
func CheckPolicies(catalog *language.Catalog, policies runner.Policies) error {
	for _, l := range catalog.All() {
		for _, step := range []language.Step{l.Version.Step, l.Warm.Step, l.Compile.Step, l.Run.Step, {Seccomp: l.Plain.Seccomp}} {
			if policies.Check("seccomp", step.Seccomp) != nil {
				return fmt.Errorf("language %s: there is no seccomp policy %q", l.ID, step.Seccomp)
			}
		}
	}
	return nil
}

// With returns a builder that applies the limits of runs. It shares b's caches,
// and is closed with b.
func (b *Builder) With(runs *runner.Runner) *Builder {
	next := *b
	next.cfg.Runner = runs
	return &next
}

// Close stops background work. Call it after the last Build has returned.
func (b *Builder) Close() {
	b.end()
	b.workers.Wait()
}

func (b *Builder) path(parts ...string) string {
	return filepath.Join(b.cfg.Dir, filepath.Join(parts...))
}

func (b *Builder) shared(parts ...string) string {
	return filepath.Join(b.cfg.ToolchainDir, filepath.Join(parts...))
}

// Build returns the program, from the cache or by leasing a core and compiling.
// A compile error is a Program that is not OK. An error is ours, ctx's, or an
// *api.Error as from Check. The caller closes the program.
func (b *Builder) Build(ctx context.Context, r Request) (*Program, error) {
	if size, _ := b.measure("", r.Files); size > largeSource {
		weight := int64(min(size, maxLargeSources))
		if err := b.buildingLarge.Acquire(ctx, weight); err != nil {
			return nil, err
		}
		defer b.buildingLarge.Release(weight)
		if size > maxLargeSources {
			defer debug.FreeOSMemory()
		}
	}
	program, err := b.build(ctx, r)
	if err == nil && program.OK {
		b.addRunFiles(program)
	}
	return program, err
}

func (b *Builder) build(ctx context.Context, r Request) (*Program, error) {
	p, refusal := b.plan("", r)
	if refusal != nil {
		return nil, refusal
	}
	found, err := b.probe(ctx, p.lang, runner.Placement{})
	if err != nil {
		return nil, err
	}
	if found.failure != "" {
		return nil, unavailable("", p.lang, found.failure)
	}
	p.toolchain = found
	if p.described, err = p.lang.Toolchain(found.identity); err != nil {
		return nil, err
	}
	p.described.Version = found.version
	key := p.key(owner.From(ctx), b.cfg.Runner.Policies)
	if program := b.lookUp(key, p); program != nil {
		return program, nil
	}
	// Equal builds take turns. The first fills the cache for the others, and if it
	// is cancelled the next takes over, under its own user.
	unlock, err := b.locks.Lock(ctx, key)
	if err != nil {
		return nil, err
	}
	unlock = sync.OnceFunc(unlock)
	defer unlock()
	if program := b.lookUp(key, p); program != nil {
		return program, nil
	}
	b.cfg.OnLookup(false)
	made, repeatable, err := b.compile(ctx, p)
	if err != nil {
		return nil, fmt.Errorf("build in %s: %w", p.lang.ID, err)
	}
	if p.lang.Identity() != found.identity {
		// It was upgraded while the build waited or ran, so either one may have built this.
		unlock() // The key may turn out the same.
		return b.build(ctx, r)
	}
	program, err := b.open(key, made, p)
	if err == nil && repeatable {
		made.Owner, made.Tenant = owner.From(ctx), r.Tenant
		b.cacheBuild(key, made)
	}
	return program, err
}
