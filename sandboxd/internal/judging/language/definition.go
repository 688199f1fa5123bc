package language

import (
	"regexp"

	"github.com/sandboxd/sandboxd/client/api"
)

// WarmDir is where, in /box, a language's warm step leaves what builds then find.
const WarmDir = ".warm"

// Definition is one TOML file. docs/how-to/add-a-language.md describes every key.
type Definition struct {
	Disabled   bool     `toml:"disabled"`
	Name       string   `toml:"name"`
	Aliases    []string `toml:"aliases"`
	Extensions []string `toml:"extensions"`
	// Headers are the extensions of source text that is not compiled by itself.
	Headers []string `toml:"headers"`
	// Rank orders languages, lowest first, which settles a shared extension.
	Rank    int    `toml:"rank"`
	Install string `toml:"install"`
	// Image is the tag or digest of the image that holds the toolchain, unless the host does.
	Image string `toml:"image"`
	// Paths are further host paths or patterns that boxes must see.
	Paths []string `toml:"paths"`
	// Tools lists the candidates for each program, best first.
	Tools map[string][]string `toml:"tools"`
	// Env applies to every step.
	Env map[string]string `toml:"env"`
	// Files are placed in /box for the build and for each run.
	Files   map[string]string `toml:"files"`
	Version Version           `toml:"version"`
	Main    Main              `toml:"main"`
	Warm    Warm              `toml:"warm"`
	Compile Compile           `toml:"compile"`
	Run     Run               `toml:"run"`
	// Deterministic applies to the runs of a problem that asks for it.
	Deterministic Deterministic `toml:"deterministic"`
	// Plain applies to the runs of an execution that asks for it.
	Plain Plain `toml:"plain"`
}

// Plain undoes what Run adds for judging.
type Plain struct {
	// Seccomp and MaxStack replace those of Run.
	Seccomp  string `toml:"seccomp"`
	MaxStack Size   `toml:"max_stack"`
	// Unset names the variables to leave out.
	Unset []string `toml:"unset"`
}

// Deterministic fixes what a runtime would choose at random. It has no placeholders.
type Deterministic struct {
	// Args go after the first of the run's argv.
	Args []string          `toml:"args"`
	Env  map[string]string `toml:"env"`
}

// Step is one command in a box.
type Step struct {
	Argv    []string          `toml:"argv"`
	Env     map[string]string `toml:"env"`
	Seccomp string            `toml:"seccomp"`
}

// Version asks the toolchain for its version.
type Version struct {
	Step
	// Pattern's first group is the version, on either output stream.
	Pattern Pattern `toml:"pattern"`
}

// Warm makes, once for each toolchain, files that builds share and cannot change.
type Warm struct {
	Step
	// Optional says that a build gives the same program without them, and so never waits for them.
	Optional bool `toml:"optional"`
	// WorthWaiting makes a build wait all the same on a daemon that makes no caches ahead.
	WorthWaiting bool `toml:"worth_waiting"`
	// Flags matches each of the compiler's flags that the step can take. Every set has a cache of its own.
	Flags Pattern `toml:"flags"`
	// ConfirmFailure repeats a failed build without the cache.
	ConfirmFailure bool `toml:"confirm_failure"`
	// CompileArgs and RunArgs stand for {warm.args} in a step that has the cache.
	CompileArgs []string `toml:"compile_args"`
	RunArgs     []string `toml:"run_args"`
	// RunFiles are the files of the cache that runs get.
	RunFiles []string `toml:"run_files"`
}

// Main picks the file to start from among several sources.
type Main struct {
	Names   []string `toml:"names"`
	Pattern Pattern  `toml:"pattern"`
}

// Compile builds a program, or only checks its syntax.
type Compile struct {
	Step
	// Artifacts are the files, directories or patterns that make up the program.
	// Without any, the submitted files do.
	Artifacts   []string `toml:"artifacts"`
	KeepSources bool     `toml:"keep_sources"`
	// Rename's first group, in the outline of a source, is the name it must have.
	Rename Pattern `toml:"rename"`
	// ValidUTF8 puts U+FFFD in the place of the bytes of a source that are not UTF-8.
	ValidUTF8 bool `toml:"valid_utf8"`
}

// Run starts a built program.
type Run struct {
	Step
	Heap
	// Processes is the least that the runtime needs.
	Processes   int      `toml:"processes"`
	TimeFactor  float64  `toml:"time_factor"`
	ExtraTime   Duration `toml:"extra_time"`
	ExtraMemory Size     `toml:"extra_memory"`
	// MaxStack caps the stack placeholders, for a runtime that refuses more.
	MaxStack    Size      `toml:"max_stack"`
	OutOfMemory []Pattern `toml:"out_of_memory"`
	// UncaughtError matches the runtime's report of an error after which it still exits with 0.
	UncaughtError []Pattern `toml:"uncaught_error"`
}

// Pattern is a regular expression. It is nil when the key is absent.
type Pattern struct{ *regexp.Regexp }

// UnmarshalText compiles the expression.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	p.Regexp, err = regexp.Compile(string(text))
	return err
}

// Duration is written with a unit. It is a struct, so that a bare number is refused.
type Duration struct{ Value api.Duration }

// UnmarshalText reads a value such as "500ms".
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Value, err = api.ParseDuration(string(text))
	return err
}

// Size is written with a unit, like Duration.
type Size struct{ Value api.Size }

// UnmarshalText reads a value such as "64MiB".
func (s *Size) UnmarshalText(text []byte) (err error) {
	s.Value, err = api.ParseSize(string(text))
	return err
}
