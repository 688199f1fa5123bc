package rootfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// plan is a root as data. All of its paths but the links' names are free of
// symbolic links, so that building it never follows one.
type plan struct {
	binds []entry
	links []link
	masks []entry
}

type entry struct {
	path string
	dir  bool
}

type link struct{ name, target string }

func newPlan(cfg Config) (*plan, error) {
	paths, err := expand(cfg.Paths)
	if err != nil {
		return nil, err
	}
	var p plan
	var wanted []entry
	var links []link
	for _, path := range paths {
		e, err := resolve(path)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(checkAllowed(path), checkAllowed(e.path)); err != nil {
			return nil, err
		}
		wanted = append(wanted, e)
		if e.path != path {
			links = append(links, link{path, e.path})
		}
	}
	// Sorting puts a directory before all that it contains.
	slices.SortFunc(wanted, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	for _, e := range wanted {
		if !p.shows(e.path) {
			p.binds = append(p.binds, e)
		}
	}
	for _, l := range links {
		if !p.shows(l.name) {
			p.links = append(p.links, l)
		}
	}
	return &p, p.hide(cfg.Hide)
}

// expand returns the paths that the patterns name, sorted.
func expand(patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return nil, errors.New("no paths are listed")
	}
	var paths []string
	for _, pattern := range patterns {
		if !filepath.IsAbs(pattern) {
			return nil, fmt.Errorf("path %q is not absolute", pattern)
		}
		pattern = filepath.Clean(pattern)
		if !strings.ContainsAny(pattern, "*?[") {
			paths = append(paths, pattern)
			continue
		}
		matches, err := filepath.Glob(pattern)
		if err != nil {
			return nil, fmt.Errorf("path %q: %w", pattern, err)
		}
		paths = append(paths, matches...)
	}
	slices.Sort(paths)
	return paths, nil
}

func resolve(path string) (entry, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return entry{}, fmt.Errorf("resolve %s: %w", path, err)
	}
	info, err := os.Stat(resolved)
	if err != nil {
		return entry{}, err
	}
	return entry{resolved, info.IsDir()}, nil
}

func checkAllowed(path string) error {
	for _, own := range []string{WorkDir, "/dev", "/proc", "/sys", "/tmp"} {
		if within(path, own) || within(own, path) {
			return fmt.Errorf("path %s cannot be listed: a box never sees the host's %s", path, own)
		}
	}
	return nil
}

func (p *plan) hide(paths []string) error {
	for _, path := range paths {
		if path == "" {
			continue
		}
		path, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		e, err := resolve(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		for _, b := range p.binds {
			if within(b.path, e.path) {
				return fmt.Errorf("path %s cannot be listed: boxes must not see %s", b.path, path)
			}
		}
		if p.shows(e.path) {
			p.masks = append(p.masks, e)
		}
	}
	// Innermost first, while the way to them is still open.
	slices.SortFunc(p.masks, func(a, b entry) int { return strings.Compare(b.path, a.path) })
	return nil
}

// shows reports whether the plan already provides path.
func (p *plan) shows(path string) bool {
	return slices.ContainsFunc(p.binds, func(b entry) bool { return within(path, b.path) }) ||
		slices.ContainsFunc(p.links, func(l link) bool { return within(path, l.name) })
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
