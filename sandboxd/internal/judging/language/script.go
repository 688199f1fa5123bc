package language

import (
	"bytes"
	"errors"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
)

// IsProject reports whether l is the built-in api.LanguageProject.
func (l *Language) IsProject() bool { return l.Script && l.ID == api.LanguageProject }

// arrangeProject keeps every name. Only its own scripts are sources, so no other file is changed.
func arrangeProject(names []string) (Layout, error) {
	layout := Layout{Files: make(map[string]string, len(names))}
	for _, name := range slices.Sorted(slices.Values(names)) {
		layout.Files[name] = name
		if slices.Contains([]string{"compile", "compile.sh", "run", "run.sh"}, name) {
			layout.Sources = append(layout.Sources, name)
		}
	}
	if len(layout.Sources) == 0 {
		return Layout{}, errors.New("a project needs a file called run or run.sh, or a compile script that makes one")
	}
	return layout, nil
}

// arrangeScript keeps every name. The sources are the files that are meant to be
// executed, whatever mode they came with.
func arrangeScript(names []string, read func(name string) []byte) (Layout, error) {
	if !slices.Contains(names, "build") && !slices.Contains(names, "run") {
		return Layout{}, errors.New("a script needs a file called build or run")
	}
	layout := Layout{Files: make(map[string]string, len(names))}
	for _, name := range slices.Sorted(slices.Values(names)) {
		layout.Files[name] = name
		head := read(name)
		if name == "build" || name == "run" || bytes.HasPrefix(head, []byte("#!")) || bytes.HasPrefix(head, []byte("\x7fELF")) {
			layout.Sources = append(layout.Sources, name)
		}
	}
	return layout, nil
}
