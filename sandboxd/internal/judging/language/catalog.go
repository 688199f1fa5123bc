// Package language reads the definitions of languages, and finds their
// toolchains, on the host or in an image, without running any.
//
//	catalog, err := language.Load("/etc/sandboxd/languages.d")
//	paths := catalog.Paths() // for the boxes' root
//	lang, ok := catalog.Find("cpp")
//	argv, env := lang.Command(lang.Compile.Step, language.Values{Sources: names})
//
// The built-in definitions are the files in builtin/.
package language

import (
	"cmp"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

const (
	maxFileBytes = 1 << 20
	// maxEntries bounds a directory of definitions.
	maxEntries = 1024
)

//go:embed builtin/*.toml
var builtin embed.FS

// Language is a definition, with what the host has of it. It never changes.
type Language struct {
	Definition
	// ID is the name of the file, less ".toml".
	ID string
	// Missing says why the toolchain cannot be used, if it was not found.
	Missing string
	// In is the image in which the toolchain was looked for. It is empty for the host.
	In api.ImageDigest
	// Script marks the built-in api.LanguageScript and api.LanguageProject, which can be found but are not listed.
	Script bool

	// adopted marks a definition of the host's whose toolchain is in an image.
	adopted bool

	source   []byte
	digest   [sha256.Size]byte
	faults   *config.Faults
	tools    map[string]tool
	mounts   []string
	openTool func(path string) (*os.File, error)
	binaries *hashCache
	// harnessTool is the tool that {tool} stands for: see With.
	harnessTool string
}

// Catalog is every language that the daemon knows.
type Catalog struct {
	all    []*Language
	byName map[string]*Language
}

// Load reads the built-in definitions and then those in dropInDir, which may be
// empty or absent, and locates their toolchains.
func Load(dropInDir string) (*Catalog, error) {
	c, err := load(os.DirFS(dropInDir), dropInDir)
	if err != nil {
		return nil, err
	}
	host := thisHost()
	for _, l := range c.all {
		// Even if it names an image: what was judged before it did is replayed on the host.
		host.locate(l)
	}
	return c, nil
}

// load reads the definitions. dropInDir is the name of dropIns, or empty for none.
func load(dropIns fs.FS, dropInDir string) (*Catalog, error) {
	byID := map[string]*Language{}
	embedded, err := fs.Sub(builtin, "builtin")
	if err == nil {
		err = readAll(embedded, "builtin", byID)
	}
	if err == nil {
		byID[api.LanguageScript].Script, byID[api.LanguageProject].Script = true, true
	}
	if err == nil && dropInDir != "" {
		err = readAll(dropIns, dropInDir, byID)
	}
	if err != nil {
		return nil, err
	}
	return index(byID)
}

func index(byID map[string]*Language) (*Catalog, error) {
	maps.DeleteFunc(byID, func(_ string, l *Language) bool { return l.Disabled })
	c := &Catalog{byName: byID, all: slices.SortedFunc(maps.Values(byID), func(a, b *Language) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), cmp.Compare(a.ID, b.ID))
	})}
	for _, l := range c.all {
		for _, alias := range l.Aliases {
			// An id wins over an alias, so that a drop-in can take the name over.
			if other, taken := c.byName[alias]; !taken || other.Script {
				c.byName[alias] = l
			} else if other.ID != alias {
				l.faults.Add("aliases", "%q is also an alias of %s", alias, other.ID)
				return nil, l.faults.Err()
			}
		}
	}
	return c, nil
}

func readAll(files fs.FS, dir string, byID map[string]*Language) error {
	entries, err := fs.ReadDir(files, ".")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the languages in %s: %w", dir, err)
	}
	if len(entries) > maxEntries {
		return fmt.Errorf("read the languages in %s: it has %d entries; the most is %d", dir, len(entries), maxEntries)
	}
	var faults []error
	for _, entry := range entries {
		id, ok := strings.CutSuffix(entry.Name(), ".toml")
		if !ok || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		if info, err := fs.Stat(files, entry.Name()); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
			return fmt.Errorf("read %s: not a regular file of at most 1MiB", path)
		}
		data, err := fs.ReadFile(files, entry.Name())
		if err != nil {
			return fmt.Errorf("read the languages in %s: %w", dir, err)
		}
		byID[id], err = parse(id, path, data)
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func parse(id, path string, data []byte) (*Language, error) {
	if !validName(id) {
		return nil, fmt.Errorf("%q: %s", path, nameRule)
	}
	l := &Language{ID: id, source: data, digest: sha256.Sum256(data), openTool: os.Open, binaries: new(hashCache)}
	l.Run.TimeFactor = 1
	var err error
	if l.faults, err = config.Decode(path, data, &l.Definition); err != nil {
		return nil, err
	}
	if !l.Disabled {
		l.check()
	}
	return l, l.faults.Err()
}

// All lists the languages by rank, then id.
func (c *Catalog) All() []*Language {
	return slices.DeleteFunc(slices.Clone(c.all), func(l *Language) bool { return l.Script })
}

// Find returns the language with this id or alias, in either case.
func (c *Catalog) Find(name string) (*Language, bool) {
	l, ok := c.byName[strings.ToLower(name)]
	return l, ok
}

// Paths lists the host paths that the boxes' root needs besides the defaults.
func (c *Catalog) Paths() []string {
	var paths []string
	for _, l := range c.all {
		paths = append(paths, l.mounts...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Describe returns all that is known without running the toolchain.
func (l *Language) Describe() api.Language {
	return api.Language{
		ID: l.ID, Name: l.Name, Aliases: l.Aliases, Extensions: l.Extensions, Image: l.In,
		Available: l.Missing == "", Reason: l.Missing, Install: l.Install,
		TimeFactor: l.Run.TimeFactor, ExtraTime: l.Run.ExtraTime.Value, ExtraMemory: l.Run.ExtraMemory.Value,
	}
}
