package piston

import (
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

// runtime is one of the daemon's languages, as Piston lists it.
type runtime struct {
	Language string   `json:"language"`
	Version  string   `json:"version"`
	Aliases  []string `json:"aliases"`
	Runtime  string   `json:"runtime,omitempty"`

	id, image, extension string
	version              version
	// standsFor has the further versions that the operator lets callers ask for.
	standsFor []version
	// oneStage says that Piston has no compile stage for the language, so its
	// clients look for syntax errors in the run.
	oneStage bool
}

// naming is how Piston knows a language. Spaces separate the aliases.
type naming struct {
	language, aliases, runtime string
	oneStage                   bool
}

// pistonNaming takes the daemon's id. What Piston lacks keeps its id.
func pistonNaming(id string) naming {
	switch id {
	case "bash":
		return naming{id, "sh", "", true}
	case "c":
		return naming{id, "gcc", "gcc", false}
	case "cpp":
		return naming{"c++", "cpp g++", "gcc", false}
	case "csharp":
		return naming{id, "mono mono-csharp mono-c# mono-cs c# cs", "mono", false}
	case "d":
		return naming{id, "gdc", "gcc", false}
	case "fortran":
		return naming{id, "f90", "gcc", false}
	case "javascript":
		return naming{id, "node-javascript node-js js", "node", true}
	case "lisp":
		return naming{id, "cl sbcl commonlisp", "", true}
	case "pascal":
		return naming{id, "freepascal pp pas", "", false}
	case "perl":
		return naming{id, "pl", "", true}
	case "php":
		return naming{id, "php8", "", true}
	case "prolog":
		return naming{id, "plg", "", true}
	case "python":
		return naming{id, "py py3 python3", "", true}
	case "r":
		return naming{"rscript", "r", "", true}
	case "ruby":
		return naming{id, "ruby3 rb", "", true}
	case "scala":
		return naming{id, "sc", "", false}
	case "sqlite":
		return naming{"sqlite3", "sqlite sql", "", true}
	case "typescript":
		return naming{id, "ts node-ts tsc", "", false}
	case "awk":
		return naming{id, "gawk", "gawk", true}
	case "elisp":
		return naming{"emacs", "el elisp", "", true}
	case "nasm":
		return naming{"nasm64", "asm64", "nasm", false}
	case "octave":
		return naming{id, "matlab m", "", true}
	case "clojure", "coffeescript", "dart", "elixir", "erlang", "forth", "go", "java", "lua", "pypy", "python2", "racket":
		return naming{language: id, oneStage: true}
	default:
		return naming{language: id}
	}
}

// runtimesOf lists the languages that are available. One that the operator has named in an
// image is a runtime of its own, beside the host's.
func runtimesOf(catalog *gateway.Catalog) []runtime {
	runtimes := []runtime{}
	for _, language := range catalog.Languages {
		runtimes = append(runtimes, runtimeOf(language, ""))
	}
	for _, named := range catalog.Named {
		naming := named.Naming
		i := slices.IndexFunc(runtimes, func(r runtime) bool { return r.id == named.Language.ID && r.image == naming.Image })
		if i < 0 {
			i, runtimes = len(runtimes), append(runtimes, runtimeOf(named.Language, naming.Image))
		}
		r := &runtimes[i]
		if names := naming.PistonNames; len(names) > 0 {
			former := append([]string{r.Language}, r.Aliases...)
			r.Language, r.Aliases = names[0], []string{}
			r.addAliases(slices.Concat(names[1:], former))
		}
		for _, text := range naming.PistonVersions {
			r.standsFor = append(r.standsFor, coerce(text))
		}
	}
	return runtimes
}

func runtimeOf(language api.Language, image string) runtime {
	named, v := pistonNaming(language.ID), coerce(language.Version)
	r := runtime{
		Language: named.language, Version: v.String(), Aliases: []string{}, Runtime: named.runtime,
		id: language.ID, image: image, version: v, oneStage: named.oneStage,
	}
	if len(language.Extensions) > 0 {
		r.extension = language.Extensions[0]
	}
	r.addAliases(slices.Concat(strings.Fields(named.aliases), versionAliases(r), language.Aliases))
	return r
}

func (r *runtime) addAliases(aliases []string) {
	for _, alias := range aliases {
		if !r.answersTo(alias) {
			r.Aliases = append(r.Aliases, alias)
		}
	}
}

// versionAliases returns Piston's aliases that hold a version, such as python3.11.
func versionAliases(r runtime) []string {
	parts := strings.Split(r.Version, ".")
	switch r.id {
	case "python":
		return []string{"python" + parts[0] + "." + parts[1]}
	case "typescript":
		return []string{"typescript" + parts[0], "ts" + parts[0]}
	default:
		return nil
	}
}

func (r *runtime) answersTo(name string) bool {
	return r.Language == name || slices.Contains(r.Aliases, name)
}

// offer is what callers can choose from.
type offer struct {
	runtimes   []runtime
	anyVersion bool
}

// choose returns the latest runtime with this name or alias in the selector's range. A
// runtime that really has such a version comes before one that only stands for it.
func (o offer) choose(name, selector string) (best runtime, found bool) {
	inRange := func(v version) bool { return satisfies(v, selector) }
	for _, fits := range []func(runtime) bool{
		func(r runtime) bool { return inRange(r.version) },
		func(r runtime) bool { return slices.ContainsFunc(r.standsFor, inRange) },
		func(runtime) bool { return o.anyVersion },
	} {
		for _, r := range o.runtimes {
			if r.answersTo(name) && fits(r) && (!found || r.version.compare(best.version) > 0) {
				best, found = r, true
			}
		}
		if found {
			break
		}
	}
	return best, found
}
