package language

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// NoFramework is the exit code of a harness's build that does not find its framework.
const NoFramework = 125

// Harness builds and runs unit tests with a language's toolchain.
type Harness struct {
	Name string
	// Tools are names that a language may have for the tool that {tool} stands for.
	Tools []string
	// Files are added to the language's own, and Env to the variables of its runs.
	Files, Env map[string]string
	// Compile and Artifacts replace the language's, unless KeepsCompile is set.
	Compile, Artifacts []string
	KeepsCompile       bool
	Run                []string
	// OwnCommand says that Run need not start the language's runtime.
	OwnCommand bool
}

// With returns the language as the harness uses it, with the runtime's plain behaviour.
// Its identity and its caches stay those of l.
func (l *Language) With(h *Harness) (*Language, error) {
	with := *l
	if len(h.Tools) > 0 {
		i := slices.IndexFunc(h.Tools, func(name string) bool { return l.Tools[name] != nil })
		if i < 0 {
			return nil, fmt.Errorf("%s cannot run the tests of %s, which need a language with the tool %s", l.ID, h.Name, strings.Join(h.Tools, " or "))
		}
		with.harnessTool = h.Tools[i]
	}
	with.Files, with.Run.Env = map[string]string{}, map[string]string{}
	maps.Copy(with.Files, l.Files)
	maps.Copy(with.Files, h.Files)
	maps.Copy(with.Run.Env, l.Run.Env)
	maps.DeleteFunc(with.Run.Env, func(name, _ string) bool { return slices.Contains(l.Plain.Unset, name) })
	maps.Copy(with.Run.Env, h.Env)
	if !h.KeepsCompile {
		with.Compile.Argv, with.Compile.Artifacts = h.Compile, h.Artifacts
	}
	with.Compile.KeepSources = true
	with.Run.Argv, with.Run.Seccomp = h.Run, cmp.Or(l.Plain.Seccomp, l.Run.Seccomp)
	with.Run.MaxStack = cmp.Or(l.Plain.MaxStack, l.Run.MaxStack)
	if h.OwnCommand {
		with.Deterministic.Args, with.Compile.Rename, with.Warm = nil, Pattern{}, Warm{}
	}
	return &with, nil
}
