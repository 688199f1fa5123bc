package problem

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
	"github.com/sandboxd/sandboxd/client/problem/internal/read"
)

// findLanguage looks up an id, an alias or a code of the Kattis format.
func findLanguage(known []api.Language, name string) (api.Language, bool) {
	if l, ok := contract.FindLanguage(known, name); ok {
		return l, true
	}
	switch strings.ToLower(name) {
	case pythonCode, numpyCode:
		return findLanguage(known, cpythonID)
	case "lisp":
		return findLanguage(known, "commonlisp")
	}
	return api.Language{}, false
}

// matchesLanguage reports whether l is what a package means by code. A variant with the
// same sources counts: another standard of C++, or PyPy for Python 3.
func matchesLanguage(known []api.Language, l api.Language, code string) bool {
	meant, ok := findLanguage(known, code)
	if !ok || meant.ID == l.ID {
		return ok
	}
	first := func(l api.Language) string { return strings.Join(l.Extensions[:min(1, len(l.Extensions))], "") }
	return first(l) == first(meant) && !slices.Contains([]string{".pl", ".m"}, first(l)) && meant.ID != "python2" && l.ID != "python2"
}

// extension returns the usual spelling of a file's extension.
func extension(name string) string {
	ext := path.Ext(name)
	if ext == ".C" { // C++, to GCC and to the Kattis format
		return ".cpp"
	}
	switch ext = strings.ToLower(ext); ext {
	case ".c++", ".cxx":
		return ".cpp"
	case ".py2", ".py3":
		return ".py"
	case ".plg":
		return ".pl"
	case ".cl":
		return ".lisp"
	}
	return ext
}

// sourceName respells an extension of l's that its toolchain would not know.
func sourceName(l api.Language, name string) string {
	if slices.Contains(l.Extensions, path.Ext(name)) {
		return name
	}
	for _, ext := range []string{extension(name), strings.ToLower(path.Ext(name))} {
		for _, known := range l.Extensions {
			if strings.EqualFold(known, ext) {
				return strings.TrimSuffix(name, path.Ext(name)) + known
			}
		}
	}
	return name
}

// language returns the language of s, if the daemon has it.
func (s Solution) language(known []api.Language) (api.Language, error) {
	name := s.Language
	if name == "" {
		var err error
		if name, err = s.detect(known); err != nil {
			return api.Language{}, err
		}
	}
	return availableLanguage(known, name)
}

func availableLanguage(known []api.Language, name string) (api.Language, error) {
	l, ok := findLanguage(known, name)
	switch {
	case !ok:
		return l, fmt.Errorf("%w: the daemon does not know %q", ErrLanguageUnavailable, name)
	case !l.Available && l.Install != "":
		return l, fmt.Errorf("%w: %s is not installed (%s)", ErrLanguageUnavailable, l.Name, l.Install)
	case !l.Available:
		return l, fmt.Errorf("%w: %s: %s", ErrLanguageUnavailable, l.Name, l.Reason)
	}
	return l, nil
}

func (s Solution) detect(known []api.Language) (string, error) {
	names := slices.Sorted(maps.Keys(s.Files))
	var found []string
	for _, name := range names {
		if id := detectFile(known, name, s.Files[name]); id != "" && !slices.Contains(found, id) {
			found = append(found, id)
		}
	}
	if len(found) > 1 { // An AWK file beside others is their helper.
		found = slices.DeleteFunc(found, func(id string) bool { return id == "awk" })
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%w: the daemon has none for the extension of %q", ErrLanguageUnavailable, strings.Join(names, ", "))
	case 1:
		return found[0], nil
	}
	return "", invalidf("the files %q are in several languages (%s): name one", strings.Join(names, ", "), strings.Join(found, ", "))
}

func detectFile(known []api.Language, name string, data []byte) string {
	ext := extension(name)
	switch {
	case ext == ".h": // shared by C and C++
		return ""
	case path.Base(name) == "go.mod": // not Modula-2
		return ""
	case strings.EqualFold(path.Ext(name), ".plg"): // DOMjudge's, since .pl is Perl there
		return "prolog"
	case strings.EqualFold(path.Ext(name), ".py2"), ext == ".py" && strings.Contains(read.Shebang(data), "python2"):
		return "python2"
	}
	for _, l := range known {
		if slices.ContainsFunc(l.Extensions, func(e string) bool { return e != ".C" && strings.EqualFold(e, ext) }) {
			return l.ID
		}
	}
	return ""
}

// entryPoint returns the file that the Kattis format starts a program from, if it is
// among files. As in problemtools, it may be in a folder.
func entryPoint(l api.Language, files map[string]api.Source) string {
	names := slices.SortedFunc(maps.Keys(files), func(a, b string) int {
		return cmp.Or(cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")), cmp.Compare(a, b))
	})
	for _, name := range names {
		usual := []string{"__main__.py", "main.py", "Main.java", "Main.kt", "main.kt", "main.js", "main.lisp", "main.php"}
		if slices.Contains(usual, path.Base(name)) && slices.Contains(l.Extensions, path.Ext(name)) {
			return name
		}
	}
	return ""
}
