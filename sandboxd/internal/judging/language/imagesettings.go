package language

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
)

const (
	imageSettingsFile = "/etc/sandboxd/image.toml"
	maxToolDirs       = 16
)

// imageSettings is what an image says about all of its languages.
type imageSettings struct {
	// Languages, if any are listed, are the only ones on offer.
	Languages []string `toml:"languages"`
	// ToolDirs are searched for a tool's bare name before the usual places.
	ToolDirs []string `toml:"tool_dirs"`
}

func (i Image) settings() (s imageSettings, err error) {
	root, name := imageFS(i.Open), imageSettingsFile[1:]
	if info, err := root.Stat(name); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return s, nil
	} else if err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileBytes) {
		return s, fmt.Errorf("read %s: not a regular file of at most 1MiB", imageSettingsFile)
	}
	data, err := fs.ReadFile(root, name)
	if err != nil {
		return s, err
	}
	faults, err := config.Decode(imageSettingsFile, data, &s)
	if err != nil {
		return s, err
	}
	if len(s.ToolDirs) > maxToolDirs || slices.ContainsFunc(s.ToolDirs, func(dir string) bool { return !path.IsAbs(dir) || strings.ContainsAny(dir, `*?[\`) }) {
		faults.Add("tool_dirs", "must be at most %d absolute paths, and no patterns", maxToolDirs)
	}
	return s, faults.Err()
}

// offers is always true of the languages that only run a problem's own scripts.
func (s imageSettings) offers(c *Catalog, l *Language) bool {
	return len(s.Languages) == 0 || l.Script || slices.ContainsFunc(s.Languages, func(name string) bool {
		listed, _ := c.Find(name)
		return listed == l
	})
}

// candidates keeps a definition's order: one that lists a path before a bare name may know the name to be a wrapper.
func (s imageSettings) candidates(defined []string) (all []string) {
	for _, name := range defined {
		for _, dir := range s.ToolDirs {
			if !strings.Contains(name, "/") {
				all = append(all, path.Join(dir, name))
			}
		}
		all = append(all, name)
	}
	return all
}
