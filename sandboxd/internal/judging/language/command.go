package language

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
)

// placeholder also matches ${name} and {{name}, which are left as they are, so
// that scripts and templates can keep their own syntax.
var placeholder = regexp.MustCompile(`[${]?\{[a-z][a-z0-9_.]*\}`)

// warmArgs is the placeholder for Values.Warm. With its dot, it cannot be the name of a tool.
const warmArgs = "warm.args"

// Values are what placeholders stand for. Names are relative to /box.
type Values struct {
	Sources []string
	Main    string
	// Flags are the caller's arguments for the compiler.
	Flags []string
	// Warm are the arguments that put a warm cache to use. They may have placeholders.
	Warm []string
	// Class is the JVM class that has the main method.
	Class string
	// Memory is the limit before the language's allowance, and Total what the box really has.
	Memory, Total, Stack api.Size
	// Dir is the folder that holds the program, if that is not /box itself.
	Dir string
}

// fileKeys lists the placeholders that are made of submitted names.
func fileKeys() []string { return []string{"sources", "others", "main", "main_dir", "main_name"} }

func isList(name string) bool {
	return name == "sources" || name == "others" || name == "flags" || name == warmArgs
}

func placeholders(text string) []string {
	var names []string
	for _, match := range placeholder.FindAllString(text, -1) {
		if match[1] != '{' {
			names = append(names, match[1:len(match)-1])
		}
	}
	return names
}

// Uses reports whether the build or the run has one of these placeholders.
func (l *Language) Uses(names ...string) bool {
	for _, step := range []Step{l.Compile.Step, l.Run.Step} {
		for _, text := range slices.AppendSeq(slices.Clone(step.Argv), maps.Values(step.Env)) {
			for _, name := range names {
				if strings.Contains(text, "{"+name+"}") && slices.Contains(placeholders(text), name) {
					return true
				}
			}
		}
	}
	return false
}

// Command fills in a step's placeholders. What is put in is not scanned again.
// Paths begin with "./", so that none can pass for an option.
func (l *Language) Command(step Step, v Values) (argv []string, env map[string]string) {
	for _, arg := range step.Argv {
		if arg == "{flags}" {
			argv = append(argv, v.Flags...)
			continue
		}
		if arg == "{"+warmArgs+"}" {
			for _, arg := range v.Warm {
				argv = append(argv, l.expand(arg, v))
			}
			continue
		}
		if arg != "{sources}" && arg != "{others}" {
			argv = append(argv, l.expand(l.relocate(arg, v.Dir), v))
			continue
		}
		for _, name := range v.Sources {
			if arg == "{sources}" || name != v.Main {
				argv = append(argv, v.path(name))
			}
		}
	}
	env = make(map[string]string, len(l.Env)+len(step.Env))
	for _, table := range []map[string]string{l.Env, step.Env} {
		for name, value := range table {
			env[name] = l.expand(value, v)
		}
	}
	return argv, env
}

// relocate makes an argument that names a built file, one of the language's own
// or their folder follow the program into dir.
func (l *Language) relocate(arg, dir string) string {
	name := path.Clean(strings.TrimPrefix(arg, rootfs.WorkDir+"/"))
	if dir == "" || arg == "" || len(placeholders(arg)) > 0 || name != "." && !l.reserved(name) {
		return arg
	}
	return "./" + path.Join(dir, name)
}

func (l *Language) expand(text string, v Values) string {
	return placeholder.ReplaceAllStringFunc(text, func(match string) string {
		if value, ok := l.lookup(match[1:len(match)-1], v); ok {
			return value
		}
		return match
	})
}

func (l *Language) lookup(name string, v Values) (string, bool) {
	toolName, home := strings.CutSuffix(name, ".home")
	if toolName == "tool" && l.harnessTool != "" {
		toolName = l.harnessTool
	}
	if t, ok := l.tools[toolName]; ok {
		if home {
			return t.home, true
		}
		return t.path, true
	}
	if size, ok := formatSize(name, l.Run.sizes(v)); ok {
		return size, true
	}
	return v.scalar(name)
}

func (v Values) path(name string) string { return "./" + path.Join(v.Dir, name) }

func (v Values) scalar(name string) (string, bool) {
	switch name {
	case "main":
		return v.path(v.Main), true
	case "dir":
		return path.Join(rootfs.WorkDir, v.Dir), true
	case "main_dir":
		return v.path(path.Dir(v.Main)), true
	case "main_name":
		return stem(v.Main), true
	case "class":
		return v.Class, true
	}
	return formatSize(name, map[string]api.Size{"memory": v.Memory, "stack": v.Stack})
}

// formatSize fills in a placeholder such as stack_kb, if it names one of sizes and a unit.
// It never gives zero, which to most runtimes means no limit.
func formatSize(name string, sizes map[string]api.Size) (string, bool) {
	kind, suffix, _ := strings.Cut(name, "_")
	size, known := sizes[kind]
	unit := map[string]api.Size{"bytes": 1, "kb": api.KiB, "mb": api.MiB}[suffix]
	if !known || unit == 0 {
		return "", false
	}
	return strconv.FormatInt(int64(max(size/unit, 1)), 10), true
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
