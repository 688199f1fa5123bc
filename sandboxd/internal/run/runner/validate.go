package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// validate checks all of a run that does not depend on the daemon's state.
// Maps are walked in order, so that one request always gets the same error.
func validate(run *api.Run) *api.Error {
	if err := CheckCommand(run.Argv, run.Env); err != nil {
		return err
	}
	if !run.Stdin.IsZero() {
		if problem := sourceProblem(run.Stdin); problem != "" {
			return invalid("stdin", "%s", problem)
		}
		if run.Stdin.Executable || run.Stdin.Writable {
			return invalid("stdin", "executable and writable apply to files only")
		}
	}
	if err := CheckFiles("files", run.Files); err != nil {
		return err
	}
	if err := checkCollect(run.Collect); err != nil {
		return err
	}
	return CheckScheduling(run.Tenant, run.Priority)
}

// CheckCommand checks a program's arguments and variables.
func CheckCommand(argv []string, env map[string]string) *api.Error {
	switch {
	case len(argv) == 0:
		return invalid("argv", "must name a program")
	case argv[0] == "":
		return invalid("argv[0]", "must not be empty")
	case len(argv) > api.MaxArgs:
		return invalid("argv", "has %d arguments; the most is %d", len(argv), api.MaxArgs)
	}
	var total api.Size
	for i, arg := range argv {
		if strings.ContainsRune(arg, 0) {
			return invalid(indexed("argv", i), "must not contain a NUL byte")
		}
		total += api.Size(len(arg) + 1)
	}
	if total > api.MaxArgBytes {
		return tooLarge("argv", "has %d bytes; the most is %d", total, api.MaxArgBytes)
	}
	return CheckEnv(env, total)
}

// CheckEnv checks variables that go with arguments of total bytes.
func CheckEnv(env map[string]string, total api.Size) *api.Error {
	if len(env) > api.MaxArgs {
		return invalid("env", "has %d variables; the most is %d", len(env), api.MaxArgs)
	}
	for _, name := range sortedKeys(env) {
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00"):
			return invalid(keyed("env", name), "a name must not be empty or contain '=' or a NUL byte")
		case strings.ContainsRune(env[name], 0):
			return invalid(keyed("env", name), "must not contain a NUL byte")
		}
		total += api.Size(len(name) + len(env[name]) + 2)
	}
	if total > api.MaxArgBytes {
		return tooLarge("env", "has %d bytes together with argv; the most is %d", total, api.MaxArgBytes)
	}
	return nil
}

// CheckFiles checks the names and the form of files bound for one box. Errors
// name places below field.
func CheckFiles(field string, files map[string]api.Source) *api.Error {
	if len(files) > api.MaxFiles {
		return invalid(field, "has %d files; the most is %d", len(files), api.MaxFiles)
	}
	for _, name := range sortedKeys(files) {
		if problem := nameProblem(name); problem != "" {
			return invalid(keyed(field, name), "%s", problem)
		}
		if problem := sourceProblem(files[name]); problem != "" {
			return invalid(keyed(field, name), "%s", problem)
		}
		for i := range len(name) {
			if name[i] != '/' {
				continue
			}
			if _, clash := files[name[:i]]; clash {
				return invalid(keyed(field, name), "needs %.80q to be a directory, but that is given as a file", name[:i])
			}
		}
	}
	return nil
}

func checkCollect(names []string) *api.Error {
	if len(names) > api.MaxFiles {
		return invalid("collect", "has %d names; the most is %d", len(names), api.MaxFiles)
	}
	seen := make(map[string]bool, len(names))
	for i, name := range names {
		if problem := nameProblem(name); problem != "" {
			return invalid(indexed("collect", i), "%s", problem)
		}
		if seen[name] {
			return invalid(indexed("collect", i), "%.80q is listed twice", name)
		}
		seen[name] = true
	}
	return nil
}

// CheckScheduling checks a request's tenant and priority.
func CheckScheduling(tenant string, priority api.Priority) *api.Error {
	switch {
	case len(tenant) > api.MaxTenantBytes:
		return invalid("tenant", "has %d bytes; the most is %d", len(tenant), api.MaxTenantBytes)
	case !utf8.ValidString(tenant) || strings.ContainsFunc(tenant, func(r rune) bool { return !unicode.IsPrint(r) }):
		return invalid("tenant", "must consist of printable characters")
	case priority != "" && priority != api.PriorityLive && priority != api.PriorityBatch:
		return invalid("priority", "must be %q or %q, not %.80q", api.PriorityLive, api.PriorityBatch, priority)
	}
	return nil
}

// nameProblem says what is wrong with a name in the box, if anything.
func nameProblem(name string) string {
	if len(name) > api.MaxNameBytes {
		return fmt.Sprintf("the name has %d bytes; the most is %d", len(name), api.MaxNameBytes)
	}
	if parts := strings.Count(name, "/") + 1; parts > api.MaxNameDepth {
		return fmt.Sprintf("the name has %d parts; the most is %d", parts, api.MaxNameDepth)
	}
	if err := boxapi.CheckName(name); err != nil {
		return err.Error()
	}
	return ""
}

// sourceProblem says what is wrong with the form of a source, if anything.
func sourceProblem(source api.Source) string {
	given := 0
	for _, set := range [...]bool{source.Text != nil, source.Base64 != nil, source.ID != ""} {
		if set {
			given++
		}
	}
	switch {
	case given != 1:
		return "needs exactly one of text, base64 and id"
	case source.ID != "" && !store.ValidID(source.ID):
		return `an id is "sha256:" and 64 lower-case hexadecimal digits`
	}
	return ""
}

func sortedKeys[V any](m map[string]V) []string {
	if len(m) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}

func indexed(field string, i int) string { return fmt.Sprintf("%s[%d]", field, i) }

// keyed quotes and cuts key, which the client chose.
func keyed(field, key string) string { return fmt.Sprintf("%s[%.80q]", field, key) }

func invalid(field, format string, args ...any) *api.Error {
	return refusal(api.CodeInvalidRequest, field, format, args...)
}

func tooLarge(field, format string, args ...any) *api.Error {
	return refusal(api.CodeTooLarge, field, format, args...)
}

func refusal(code api.ErrorCode, field, format string, args ...any) *api.Error {
	return &api.Error{Code: code, Field: field, Message: field + ": " + fmt.Sprintf(format, args...)}
}

// Overlap reports whether one box cannot have files of both names.
func Overlap(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return strings.HasPrefix(b, a) && (len(a) == len(b) || b[len(a)] == '/')
}
