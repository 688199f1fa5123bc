package language

import (
	"maps"
	"os"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
)

// Located is a definition with the tools that were found for it. It takes a catalog from the
// process that may read the host to the server, which may not.
type Located struct {
	ID, Source, Missing string
	Script              bool
	Tools               []LocatedTool
}

// LocatedTool is a program, and the install that holds it.
type LocatedTool struct{ Name, Path, Home string }

// Located describes the catalog for Restore.
func (c *Catalog) Located() (all []Located) {
	for _, l := range c.all {
		located := Located{ID: l.ID, Source: string(l.source), Missing: l.Missing, Script: l.Script}
		for _, name := range slices.Sorted(maps.Keys(l.tools)) {
			located.Tools = append(located.Tools, LocatedTool{name, l.tools[name].path, l.tools[name].home})
		}
		all = append(all, located)
	}
	return all
}

// ToolPaths lists the tools of all the languages.
func ToolPaths(all []Located) (paths []string) {
	for _, l := range all {
		for _, t := range l.Tools {
			paths = append(paths, t.Path)
		}
	}
	return paths
}

// Restore makes a catalog that opens each tool by its place in ToolPaths.
func Restore(all []Located, openTool func(number int) (*os.File, error)) (*Catalog, error) {
	byID, paths := map[string]*Language{}, ToolPaths(all)
	for _, located := range all {
		l, err := parse(located.ID, located.ID, []byte(located.Source))
		if err != nil {
			return nil, err
		}
		l.Missing, l.Script, l.tools = located.Missing, located.Script, map[string]tool{}
		l.openTool = func(path string) (*os.File, error) { return openTool(slices.Index(paths, path)) }
		for _, t := range located.Tools {
			l.tools[t.Name] = tool{t.Path, t.Home}
		}
		byID[l.ID] = l
	}
	return index(byID)
}

// File returns the definition as it was written.
func (l *Language) File() api.LanguageDefinition {
	return api.LanguageDefinition{ID: l.ID, TOML: string(l.source)}
}
