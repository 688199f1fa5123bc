package runner

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// validate checks all of a run that does not depend on the daemon's state.
// Maps are walked in order, so that one request always gets the same error.
func validate(run *api.Run) *api.Error {
	refusal := CheckCommand(run.Argv, run.Env)
	if !run.Stdin.IsZero() {
		refusal = cmp.Or(refusal, CheckInput("stdin", run.Stdin))
	}
	switch {
	case run.ShortDir && run.Image != "":
		refusal = cmp.Or(refusal, refuse.Invalid("short_dir", "cannot be used with image"))
	case min(run.Rlimits.AddressSpace, run.Rlimits.Data) < 0:
		refusal = cmp.Or(refusal, refuse.Invalid("rlimits", "must not be negative"))
	}
	return cmp.Or(refusal, CheckFiles("files", run.Files), checkCollect(run.Collect), CheckScheduling(run.Tenant, run.Priority), CheckShare(run.Share))
}

// CheckShare checks a request's share, which can lower its tenant's weight but never raise it.
func CheckShare(share float64) *api.Error {
	if inRange := share >= api.MinShare && share <= 1; !inRange && share != 0 {
		return refuse.Invalid("share", "must be from %v to 1", api.MinShare)
	}
	return nil
}

// CheckCommand checks a program's arguments and variables.
func CheckCommand(argv []string, env map[string]string) *api.Error {
	switch {
	case len(argv) == 0:
		return refuse.Invalid("argv", "must name a program")
	case argv[0] == "":
		return refuse.Invalid("argv[0]", "must not be empty")
	}
	return cmp.Or(checkArgs("argv", argv, api.MaxArgs, api.MaxArgBytes), CheckEnv(env, ArgBytes(argv...)))
}

// CheckArgs checks arguments that are added to a language's command. They get a quarter
// of a command's bounds, which leaves room for another list and for the command itself.
func CheckArgs(field string, args []string) *api.Error {
	return checkArgs(field, args, api.MaxArgs/4, api.MaxArgBytes/4)
}

func checkArgs(field string, args []string, maxCount int, maxBytes api.Size) *api.Error {
	if len(args) > maxCount {
		return refuse.Invalid(field, "has %d arguments; the most is %d", len(args), maxCount)
	}
	if total := ArgBytes(args...); total > maxBytes {
		return refuse.TooLarge(field, "has %d bytes; the most is %d", total, maxBytes)
	}
	return CheckStrings(field, args)
}

// ArgBytes is the room that strings take in a new process, each with its final NUL.
func ArgBytes(args ...string) (total api.Size) {
	for _, arg := range args {
		total += api.Size(len(arg) + 1)
	}
	return total
}

// CheckStrings is CheckString for each element of a list.
func CheckStrings(field string, list []string) *api.Error {
	for i, text := range list {
		if refusal := CheckString(field, text); refusal != nil {
			return refuse.Move(refuse.Index(field, i), refusal)
		}
	}
	return nil
}

// CheckString refuses text that the kernel would cut short.
func CheckString(field, text string) *api.Error {
	if strings.ContainsRune(text, 0) {
		return refuse.Invalid(field, "must not contain a NUL byte")
	}
	return nil
}

// CheckEnv checks variables that go with arguments of total bytes.
func CheckEnv(env map[string]string, total api.Size) *api.Error {
	if len(env) > api.MaxArgs {
		return refuse.Invalid("env", "has %d variables; the most is %d", len(env), api.MaxArgs)
	}
	for _, name := range sortedKeys(env) {
		switch {
		case name == "" || strings.ContainsAny(name, "=\x00"):
			return refuse.Invalid(refuse.Key("env", name), "a name must not be empty or contain '=' or a NUL byte")
		case strings.ContainsRune(env[name], 0):
			return refuse.Invalid(refuse.Key("env", name), "must not contain a NUL byte")
		}
		total += api.Size(len(name) + len(env[name]) + 2)
	}
	if total > api.MaxArgBytes {
		return refuse.TooLarge("env", "has %d bytes together with argv; the most is %d", total, api.MaxArgBytes)
	}
	return nil
}

// CheckFiles checks the names and the form of files bound for one box. Errors
// name places below field.
func CheckFiles(field string, files map[string]api.Source) *api.Error {
	if len(files) > api.MaxFiles {
		return refuse.Invalid(field, "has %d files; the most is %d", len(files), api.MaxFiles)
	}
	for _, name := range sortedKeys(files) {
		if refusal := cmp.Or(CheckName(field, name), CheckSource(field, files[name])); refusal != nil {
			return refuse.Move(refuse.Key(field, name), refusal)
		}
		for i := range len(name) {
			if name[i] != '/' {
				continue
			}
			if _, clash := files[name[:i]]; clash {
				return refuse.Invalid(refuse.Key(field, name), "needs %.80q to be a directory, but that is given as a file", name[:i])
			}
		}
	}
	return nil
}

func checkCollect(names []string) *api.Error {
	if len(names) > api.MaxFiles {
		return refuse.Invalid("collect", "has %d names; the most is %d", len(names), api.MaxFiles)
	}
	seen := make(map[string]bool, len(names))
	for i, name := range names {
		if refusal := CheckName(refuse.Index("collect", i), name); refusal != nil {
			return refusal
		}
		if seen[name] {
			return refuse.Invalid(refuse.Index("collect", i), "%.80q is listed twice", name)
		}
		seen[name] = true
	}
	return nil
}

// CheckScheduling checks a request's tenant and priority.
func CheckScheduling(tenant string, priority api.Priority) *api.Error {
	switch {
	case len(tenant) > api.MaxTenantBytes:
		return refuse.Invalid("tenant", "has %d bytes; the most is %d", len(tenant), api.MaxTenantBytes)
	case !utf8.ValidString(tenant) || strings.ContainsFunc(tenant, func(r rune) bool { return !unicode.IsPrint(r) }):
		return refuse.Invalid("tenant", "must consist of printable characters")
	case priority != "" && priority != api.PriorityLive && priority != api.PriorityBatch:
		return refuse.Invalid("priority", "must be %q or %q, not %.80q", api.PriorityLive, api.PriorityBatch, priority)
	}
	return nil
}

// CheckName checks the name of a file in a box.
func CheckName(field, name string) *api.Error {
	if len(name) > api.MaxNameBytes {
		return refuse.Invalid(field, "the name has %d bytes; the most is %d", len(name), api.MaxNameBytes)
	}
	if parts := strings.Count(name, "/") + 1; parts > api.MaxNameDepth {
		return refuse.Invalid(field, "the name has %d parts; the most is %d", parts, api.MaxNameDepth)
	}
	if err := boxapi.CheckName(name); err != nil {
		return refuse.Invalid(field, "%v", err)
	}
	return nil
}

// CheckInput is CheckSource for content that becomes a standard input.
func CheckInput(field string, source api.Source) *api.Error {
	refusal := CheckSource(field, source)
	if refusal == nil && (source.Executable || source.Writable) {
		return refuse.Invalid(field, "executable and writable apply to files only")
	}
	return refusal
}

// CheckSource checks the form of a file's content. It does not look in the store.
func CheckSource(field string, source api.Source) *api.Error {
	given := 0
	for _, set := range [...]bool{source.Text != nil, source.Base64 != nil, source.ID != ""} {
		if set {
			given++
		}
	}
	switch {
	case given != 1:
		return refuse.Invalid(field, "needs exactly one of text, base64 and id")
	case source.ID != "" && !store.ValidID(source.ID):
		return refuse.Invalid(field, `an id is "sha256:" and 64 lower-case hexadecimal digits`)
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string {
	if len(m) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(m))
}

// Overlap reports whether one box cannot have files of both names.
func Overlap(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return strings.HasPrefix(b, a) && (len(a) == len(b) || b[len(a)] == '/')
}

// Policies has the hash of each seccomp policy's filter, by name. The filters are the monitor's.
type Policies map[string]api.Digest

// Names lists the policies in alphabetical order.
func (p Policies) Names() []string { return sortedKeys(p) }

// Check refuses a field that names no policy. It may be empty.
func (p Policies) Check(field, name string) *api.Error {
	if _, known := p[name]; known || name == "" {
		return nil
	}
	return refuse.Invalid(field, "there is no policy %.80q; choose from %s", name, strings.Join(p.Names(), ", "))
}
