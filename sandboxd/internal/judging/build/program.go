package build

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/language"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Program is the outcome of a build. Run and Explain may be called concurrently.
type Program struct {
	// OK is false after a compile error.
	OK bool
	// Cached says that Compile is that of an earlier build.
	Cached bool
	// Compile is nil only where the language has neither compiler nor syntax check.
	Compile  *api.Result
	Language api.Language
	// Key names the build in the cache, whether or not it was kept there.
	Key string
	// Toolchain is what built it. Its Role is empty.
	Toolchain api.Toolchain

	identity             string
	deterministic, plain bool
	// cutShort says that a limit or a crash ended the build.
	cutShort bool
	// framework says that it was built by one of the daemon's own harnesses.
	framework bool

	lang   *language.Language
	layout language.Layout
	values language.Values
	files  map[string]api.Source
	policy config.Limits
	pins   store.Pins
}

// open pins the files of a build.
func (b *Builder) open(key string, e entry, p *plan) (*Program, error) {
	program := &Program{
		Key: key, Toolchain: p.described, OK: e.OK, Compile: e.Compile, Language: p.toolchain.describe(p.lang),
		lang: p.lang, layout: p.layout, files: e.Files, cutShort: e.cutShort, policy: b.cfg.Runner.Limits, identity: p.toolchain.identity,
		deterministic: p.request.Deterministic, plain: p.request.Plain, framework: p.request.Harness != nil && !p.request.Harness.OwnCommand,
		values: language.Values{Sources: p.layout.Sources, Main: p.layout.Main, Class: e.Class},
	}
	for name, source := range e.Files {
		if _, err := b.cfg.Runner.Store.Pin(&program.pins, source.ID); err != nil {
			program.Close()
			return nil, fmt.Errorf("keep the built file %.80q: %w", name, err)
		}
	}
	return program, nil
}

// Close unpins the program's files. Further calls do nothing, as does one on nil.
func (p *Program) Close() {
	if p != nil {
		p.pins.Release()
	}
}

// Run describes a run of the program, with every limit filled in. Unless exact
// is set, the language's allowances are added, up to the daemon's maximums. The
// names in taken are left free for files of the caller's.
func (p *Program) Run(limits api.Limits, exact bool, args, taken []string) (api.Run, *api.Error) {
	if !p.OK {
		return api.Run{}, refuse.Request(api.CodeInternal, "a program that did not compile cannot be run")
	}
	limits, refusal := p.policy.Resolve(limits)
	if refusal != nil {
		return api.Run{}, refusal
	}
	rules, most := p.lang.Run, p.policy.Max
	if p.plain {
		rules.Seccomp, rules.MaxStack = p.Seccomp(), cmp.Or(p.lang.Plain.MaxStack, rules.MaxStack)
	}
	// The heap gets the problem's limit. The allowance is for the runtime around it.
	values := p.values
	values.Memory, values.Stack = limits.Memory, limits.Stack
	if rules.MaxStack.Value > 0 {
		values.Stack = min(values.Stack, rules.MaxStack.Value)
	}
	limits.Processes = min(max(limits.Processes, rules.Processes), most.Processes)
	if !exact {
		stretch := func(d api.Duration) api.Duration {
			return max(api.Duration(float64(d)*rules.TimeFactor)+rules.ExtraTime.Value, min(d, api.Duration(1e6)))
		}
		limits.CPU, limits.Wall = min(stretch(limits.CPU), most.CPU), min(stretch(limits.Wall), most.Wall)
		limits.Memory = min(limits.Memory+rules.ExtraMemory.Value, most.Memory)
	}
	values.Total = limits.Memory
	run := api.Run{Limits: limits, Seccomp: rules.Seccomp}
	run.Files, values.Dir = p.place(taken)
	run.Argv, run.Env = p.lang.Command(rules.Step, values)
	if p.plain {
		maps.DeleteFunc(run.Env, func(name, _ string) bool { return slices.Contains(p.lang.Plain.Unset, name) })
	}
	run.Image, run.Deterministic = string(p.lang.In), p.deterministic
	if p.deterministic {
		run.Argv = slices.Insert(run.Argv, min(1, len(run.Argv)), p.lang.Deterministic.Args...)
		maps.Copy(run.Env, p.lang.Deterministic.Env)
	}
	run.Argv = slices.Concat(run.Argv, args)
	return run, nil
}

// Failure explains a compile error where the compiler's own output does not.
func (p *Program) Failure() string {
	if c := p.Compile; !p.cutShort && c.ExitCode > 0 && c.Stdout.Size+c.Stderr.Size > 0 {
		return ""
	}
	return "the build failed: " + p.Compile.Message
}

// LacksFramework reports whether a harness's build failed because its framework is not installed.
func (p *Program) LacksFramework() bool {
	return p.framework && !p.OK && p.Compile.ExitCode == language.NoFramework
}

// Outdated reports whether the toolchain has changed since the build.
func (p *Program) Outdated() bool { return p.lang.Identity() != p.identity }

// Seccomp names the policy that the language runs under, or is empty for the default.
func (p *Program) Seccomp() string {
	if p.plain {
		return cmp.Or(p.lang.Plain.Seccomp, p.lang.Run.Seccomp)
	}
	return p.lang.Run.Seccomp
}

// Explain turns a runtime's own out-of-memory exit into memory_limit.
func (p *Program) Explain(result *api.Result) {
	if result.Status == api.StatusRuntimeError && matches(p.lang.Run.OutOfMemory, result.Stderr) {
		result.Status, result.Message = api.StatusMemoryLimit, "the "+p.lang.Name+" runtime ran out of memory"
	}
}

// Uncaught returns the status that a run which ended ok deserves if its output is
// wrong, because its runtime reported an uncaught error. It is empty if there was none.
func (p *Program) Uncaught(result api.Result) (_ api.Status, message string) {
	if result.Status != api.StatusOK || !matches(p.lang.Run.UncaughtError, result.Stderr) {
		return "", ""
	}
	result.Status, result.Message = api.StatusRuntimeError, "the "+p.lang.Name+" runtime reported an uncaught error, and exited with code 0"
	p.Explain(&result)
	return result.Status, result.Message
}

func matches(patterns []language.Pattern, stream api.Output) bool {
	text := stream.Bytes()
	return slices.ContainsFunc(patterns, func(pattern language.Pattern) bool { return pattern.Match(text) })
}

// place lays the program out in a box where the names in taken belong to others.
// If one of its files is in their way, the program starts from a folder of its own,
// which place returns. The files that are not in the way also stay in /box, for a
// program that reads them by their relative names.
func (p *Program) place(taken []string) (files map[string]api.Source, dir string) {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(taken, func(other string) bool { return runner.Overlap(name, other) })
	}
	files = make(map[string]api.Source, len(p.files))
	for name, source := range p.files {
		if !isTaken(name) {
			files[name] = source
		}
	}
	if len(files) == len(p.files) {
		return files, ""
	}
	taken = slices.AppendSeq(slices.Clone(taken), maps.Keys(files))
	for n := 1; dir == "" || isTaken(dir); n++ {
		dir = ".program" + strconv.Itoa(n)
	}
	for name, source := range p.files {
		files[path.Join(dir, name)] = source
	}
	return files, dir
}

// RunAmong is Run for a program that finds all of the files that it was built from
// in /box, under the names that they came with. It has its own copy of each that is
// not a source, whether that came inline or by id.
func (p *Program) RunAmong(given map[string]api.Source, limits api.Limits, exact bool, args []string) (api.Run, *api.Error) {
	var taken []string
	extra := map[string]api.Source{}
	if p.lang.IsProject() {
		// Its build may have changed or removed any file, so the run gets copies of what was left.
		given = maps.Clone(given)
		maps.DeleteFunc(given, func(name string, _ api.Source) bool { return p.layout.Files[name] != "" })
		for name, source := range p.files {
			source.Writable = true
			extra[name] = source
		}
	}
	for name, source := range given {
		_, kept := p.files[name]
		if kept = kept && p.layout.Files[name] == name; !kept {
			taken = append(taken, name)
		}
		if isCode := slices.Contains(p.layout.Sources, name) || slices.Contains(p.lang.Headers, path.Ext(name)); !kept || !isCode {
			source.Writable = source.ID != ""
			extra[name] = source
		}
	}
	run, refusal := p.Run(limits, exact, args, taken)
	if refusal == nil {
		maps.Copy(run.Files, extra)
	}
	return run, refusal
}
