package language

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
)

// Layout says where a program's files go in the box.
type Layout struct {
	// Files maps each name in the box to the submitted one.
	Files map[string]string
	// Sources are the files to compile, sorted. Main is among them, or empty if
	// the language does without.
	Sources []string
	Main    string
}

// ErrMain marks the faults that naming the right main file would fix.
var ErrMain = errors.New("name the file to start from")

// Arrange lays out the submitted files. main may be empty. read returns the
// start of a file, and is called only where the content matters.
func (l *Language) Arrange(names []string, main string, read func(name string) []byte) (Layout, error) {
	if l.IsProject() {
		return arrangeProject(names)
	} else if l.Script {
		return arrangeScript(names, read)
	}
	if main != "" && !slices.Contains(names, main) {
		return Layout{}, fmt.Errorf("%.80q is not among the files: %w", main, ErrMain)
	}
	layout := Layout{Files: make(map[string]string, len(names))}
	for _, name := range slices.Sorted(slices.Values(names)) {
		placed, isSource := l.sourceName(name, name == main || len(names) == 1, read)
		if l.reserved(placed) {
			if isSource {
				return Layout{}, fmt.Errorf("%s keeps the name %.80q for itself", l.Name, name)
			}
			continue // such as an old executable beside the sources
		}
		if other, taken := layout.Files[placed]; taken {
			return Layout{}, fmt.Errorf("%.80q and %.80q would both have to be called %.80q", other, name, placed)
		}
		layout.Files[placed] = name
		if isSource {
			layout.Sources = append(layout.Sources, placed)
		}
		if name == main {
			layout.Main = placed
		}
	}
	if len(layout.Sources) == 0 {
		return Layout{}, fmt.Errorf("no file has an extension of %s (%s)", l.Name, strings.Join(l.Extensions, " "))
	}
	slices.Sort(layout.Sources)
	if layout.Main == "" {
		layout.Main = l.findMain(layout, read)
	}
	if layout.Main == "" && l.Uses("main", "main_dir", "main_name", "others") {
		return Layout{}, fmt.Errorf("there are %d sources, such as %.80q and %.80q: %w",
			len(layout.Sources), layout.Sources[0], layout.Sources[1], ErrMain)
	}
	return layout, nil
}

// sourceName returns the name under which the toolchain will accept a file.
func (l *Language) sourceName(name string, surely bool, read func(string) []byte) (placed string, isSource bool) {
	ext, base := path.Ext(name), stem(name)
	switch {
	case strings.HasPrefix(path.Base(name), "._") && !surely: // macOS metadata
		return name, false
	case slices.Contains(l.Extensions, ext):
	case slices.Contains(l.Extensions, strings.ToLower(ext)):
		ext = strings.ToLower(ext)
	case surely:
		ext = l.Extensions[0]
	default:
		return name, false
	}
	if rename := l.Compile.Rename; rename.Regexp != nil {
		if match := rename.FindSubmatch(outline(read(name))); match != nil && IsIdentifier(string(match[1])) {
			base = string(match[1])
		}
	}
	// "./" is not enough: gcc hands the bare name on to cc1, which reads "@name"
	// as a file of options.
	if base == "" || base[0] == '-' || base[0] == '@' {
		base = "x" + base
	}
	return path.Join(path.Dir(name), base+ext), true
}

// IsHeader reports whether a file has one of the extensions in Headers, in any case.
func (l *Language) IsHeader(name string) bool {
	return slices.ContainsFunc(l.Headers, func(ext string) bool { return strings.EqualFold(ext, path.Ext(name)) })
}

// reserved reports whether a name clashes with one that the build needs.
func (l *Language) reserved(name string) bool {
	own := slices.AppendSeq(append(slices.Clone(l.Compile.Artifacts), WarmDir), maps.Keys(l.Files))
	return slices.ContainsFunc(own, func(other string) bool { return within(name, other) || within(other, name) })
}

// findMain narrows the sources down by content and then by name.
func (l *Language) findMain(layout Layout, read func(string) []byte) string {
	candidates := layout.Sources
	if len(candidates) > 1 && l.Main.Pattern.Regexp != nil {
		matching := slices.DeleteFunc(slices.Clone(candidates), func(name string) bool {
			return !l.Main.Pattern.Match(read(layout.Files[name]))
		})
		// A module may guard a self-test of its own, so a usual name counts for more.
		if named := l.usualMain(candidates); named != "" && !l.Uses("class") {
			return named
		}
		if len(matching) > 0 {
			candidates = matching
		}
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	return l.usualMain(candidates)
}

// usualMain returns the outermost file that has one of the language's main names.
func (l *Language) usualMain(sources []string) string {
	best := ""
	for _, usual := range l.Main.Names {
		for _, name := range sources {
			if strings.EqualFold(path.Base(name), usual) && (best == "" || strings.Count(name, "/") < strings.Count(best, "/")) {
				best = name
			}
		}
	}
	return best
}

// IsIdentifier reports whether name can be that of a class, and so is safe as a
// file's name and as an argument.
func IsIdentifier(name string) bool {
	return name != "" && len(name) <= 240 && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.M) && r != '_' && r != '$'
	})
}
