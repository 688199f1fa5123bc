package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// maxListed bounds the search for artifacts.
const maxListed = 8 * MaxFiles

// unusable says why what a compiler left is no program. It is a compile error.
type unusable string

func (u unusable) Error() string { return string(u) }

// compile builds a program. repeatable says that another try would end the same way.
func (b *Builder) compile(ctx context.Context, p *plan) (made entry, repeatable bool, err error) {
	made = entry{OK: true, Files: map[string]api.Source{}}
	if len(p.lang.Compile.Argv) > 0 && !p.skipsCheck() {
		out, err := b.compileWarm(ctx, p, &made)
		if err != nil {
			return entry{}, false, err
		}
		made.Compile = &out.Result
		if out.Status != api.StatusOK {
			repeatable = refused(out)
			// A script may have failed for want of a tool, which is no part of the cache's key.
			// So may unit tests for want of their framework.
			h := p.request.Harness
			needsTools := p.lang.Script || h != nil && (h.OwnCommand || out.ExitCode == language.NoFramework)
			return entry{Compile: made.Compile, cutShort: !repeatable}, repeatable && !needsTools, nil
		}
	}
	return made, true, b.keepSources(p, made.Files)
}

// refused reports whether a compiler failed by its own decision, and not at a limit or in a crash.
func refused(out runner.Outcome) bool {
	// An exit code above 128 is a shell's report of a signal.
	return out.Status == api.StatusRuntimeError && out.ExitCode >= 0 && out.ExitCode < 128 && !out.DiskFull && !out.ProcessLimitHit
}

// ranOutOfDisk looks for the C library's words for ENOSPC, which Go has in lower case.
func ranOutOfDisk(out runner.Outcome) bool {
	return strings.Contains(strings.ToLower(out.Stderr.String()+out.Stdout.String()), unix.ENOSPC.Error())
}

// runCompiler mounts warm, unless that is nil.
func (b *Builder) runCompiler(ctx context.Context, p *plan, made *entry, warm *os.File) (runner.Outcome, error) {
	clear(made.Files)
	values := language.Values{Sources: p.layout.Sources, Main: p.layout.Main, Flags: p.request.Flags}
	if warm != nil {
		values.Warm = p.lang.Warm.CompileArgs
	}
	run := toolRun(p.lang, p.lang.Compile.Step, values, p.limits)
	run.Tenant, run.Priority = p.request.Tenant, p.request.Priority
	for name, source := range p.files {
		// A stored source must build just as an inline one does.
		source.Writable = source.ID != ""
		run.Files[name] = source
	}
	var harvestErr error
	at := runner.Placement{User: p.request.User, Harvest: func(box *boxes.Box) error {
		harvestErr = b.harvest(box, p, made)
		return nil
	}}
	if warm != nil {
		at.Files = []boxapi.File{{Name: language.WarmDir, Shared: warm}}
	}
	out, err := b.execute(ctx, run, at, p.request.Started)
	for range runner.MaxStarvedReruns {
		if err == nil && out.Status == api.StatusWallLimit && runner.Starved(p.limits.Wall, out.Usage) {
			clear(made.Files)
			out, err = b.execute(ctx, run, at, nil)
		}
	}
	switch {
	case err != nil:
		return out, err
	case out.ExecFailed:
		return out, errors.New(out.Message)
	case out.Status == api.StatusRuntimeError && !out.DiskFull && ranOutOfDisk(out):
		// A linker removes its output when it fails, so the box is no longer full.
		out.DiskFull = true
		out.Message += fmt.Sprintf("; it hit the disk limit of %v", p.limits.Disk)
		return out, nil
	case out.Status != api.StatusOK:
		return out, nil
	}
	if why, ok := errors.AsType[unusable](harvestErr); ok {
		out.Status, out.Message = api.StatusRuntimeError, string(why)
		return out, nil
	}
	return out, harvestErr
}

// harvest stores the artifacts, and finds the main class if the language has one.
func (b *Builder) harvest(box *boxes.Box, p *plan, made *entry) error {
	names, err := artifacts(box, p.lang.Compile.Artifacts)
	if err != nil {
		return err
	}
	for _, name := range names {
		if made.Files[name], err = b.storeArtifact(box, name); err != nil {
			return err
		}
	}
	if refusal := runner.CheckFiles("artifacts", made.Files); refusal != nil {
		return unusable(refusal.Message)
	}
	if p.lang.Uses("class") {
		made.Class, err = b.mainClass(made.Files, p.layout.Main)
	}
	return err
}

// artifacts lists the files that the patterns name. Each must name at least one.
func artifacts(box *boxes.Box, patterns []string) ([]string, error) {
	found := map[string]bool{}
	for _, pattern := range patterns {
		dir, isGlob := pattern, strings.ContainsAny(pattern, "*?[")
		if isGlob {
			dir = path.Dir(pattern)
		}
		names, err := box.List(dir, maxListed)
		if _, theirs := errors.AsType[*boxapi.FileError](err); theirs && !isGlob && pattern != "." {
			names, err = []string{pattern}, nil // It is not a directory, so try it as a file.
		} else if theirs {
			return nil, unusable(fmt.Sprintf("the build left no usable %s: %v", pattern, err))
		}
		if err != nil {
			return nil, err
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			matches, _ := path.Match(pattern, name) // The pattern has been checked.
			return isGlob && !matches || strings.HasPrefix(name, language.WarmDir+"/")
		})
		if len(names) == 0 {
			return nil, unusable("the build left no " + pattern)
		}
		for _, name := range names {
			found[name] = true
		}
	}
	if len(found) > MaxFiles {
		return nil, unusable(fmt.Sprintf("the build left %d files; the most is %d", len(found), MaxFiles))
	}
	return slices.Sorted(maps.Keys(found)), nil
}

func (b *Builder) storeArtifact(box *boxes.Box, name string) (api.Source, error) {
	file, err := box.Open(name)
	if _, theirs := errors.AsType[*boxapi.FileError](err); theirs {
		return api.Source{}, unusable(fmt.Sprintf("the build left no usable %.80q: %v", name, err))
	} else if err != nil {
		return api.Source{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return api.Source{}, err
	}
	stored, err := b.cfg.Runner.Store.PutBuilt(file)
	if errors.Is(err, store.ErrTooLarge) {
		return api.Source{}, unusable(fmt.Sprintf("%.80q is larger than the store allows", name))
	}
	return api.Source{ID: stored.ID, Executable: info.Mode()&0o100 != 0}, err
}

// keepSources adds the language's own files to a program's, and the submitted
// ones where they are needed to run it.
func (b *Builder) keepSources(p *plan, files map[string]api.Source) error {
	kept := map[string]api.Source{}
	if len(p.lang.Compile.Artifacts) == 0 || p.lang.Compile.KeepSources {
		maps.Copy(kept, p.files)
	}
	for name, text := range p.lang.Files {
		kept[name] = api.Text(text)
	}
	for name, source := range kept {
		if _, built := files[name]; built {
			continue
		}
		if source.ID == "" {
			stored, err := b.cfg.Runner.Store.PutBuilt(bytes.NewReader(store.InlineBytes(source)))
			if err != nil {
				return fmt.Errorf("store %.80q: %w", name, err)
			}
			source.ID = stored.ID
		}
		files[name] = api.Source{ID: source.ID, Executable: source.Executable}
	}
	return nil
}
