package piston

import (
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
)

// runtime is one of the daemon's languages, as Piston lists it.
type runtime struct {
	Language string   `json:"language"`
	Version  string   `json:"version"`
	Aliases  []string `json:"aliases"`
	Runtime  string   `json:"runtime,omitempty"`

	id, extension string
	version       version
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
	case "go", "java", "lua", "pypy", "racket":
		return naming{language: id, oneStage: true}
	default:
		return naming{language: id}
	}
}

// runtimesOf lists the languages that are available.
func runtimesOf(languages []api.Language) []runtime {
	runtimes := []runtime{}
	for _, language := range languages {
		if !language.Available {
			continue
		}
		named, v := pistonNaming(language.ID), coerce(language.Version)
		r := runtime{
			Language: named.language, Version: v.String(), Aliases: []string{}, Runtime: named.runtime,
			id: language.ID, version: v, oneStage: named.oneStage,
		}
		if len(language.Extensions) > 0 {
			r.extension = language.Extensions[0]
		}
		for _, alias := range slices.Concat(strings.Fields(named.aliases), versionAliases(r), language.Aliases) {
			if !r.answersTo(alias) {
				r.Aliases = append(r.Aliases, alias)
			}
		}
		runtimes = append(runtimes, r)
	}
	return runtimes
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

func (r runtime) answersTo(name string) bool {
	return r.Language == name || slices.Contains(r.Aliases, name)
}

// choose returns the latest runtime with this name or alias in the selector's range.
func choose(runtimes []runtime, name, selector string) (best runtime, found bool) {
	for _, r := range runtimes {
		if r.answersTo(name) && satisfies(r.version, selector) && (!found || r.version.compare(best.version) > 0) {
			best, found = r, true
		}
	}
	return best, found
}
