package language

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// tool is a program as a box will see it.
type tool struct {
	path string
	// home is the install that holds it: the directory above bin.
	home string
}

// host finds tools. The daemon's PATH plays no part.
type host struct {
	// home is root's.
	home string
	// top is the outermost directory whose owner matters.
	top string
}

func thisHost() host {
	h := host{home: "/root", top: "/"}
	if root, err := user.LookupId("0"); err == nil {
		h.home = root.HomeDir
	}
	if resolved, err := filepath.EvalSymlinks(h.home); err == nil {
		h.home = resolved
	}
	return h
}

// locate fills in a language's tools and mounts, or says what is missing.
func (h host) locate(l *Language) {
	l.tools = map[string]tool{}
	var mounts []string
	for _, name := range slices.Sorted(maps.Keys(l.Tools)) {
		t, err := h.find(l.Tools[name])
		if err != nil {
			l.Missing = err.Error()
			return
		}
		l.tools[name] = t
		if h.shared(t.home) {
			mounts = append(mounts, t.path)
		} else {
			mounts = append(mounts, t.home)
		}
	}
	for _, pattern := range l.Paths {
		matches, _ := filepath.Glob(pattern) // The pattern has been checked.
		for _, path := range matches {
			resolved, err := h.resolve(path)
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err == nil && h.shared(resolved) && !within(resolved, "/usr") {
				err = fmt.Errorf("%s holds more than a toolchain, so boxes may not see it", path)
			}
			if err != nil {
				l.Missing = err.Error()
				return
			}
			mounts = append(mounts, path)
		}
	}
	l.mounts = slices.DeleteFunc(mounts, func(path string) bool { return within(path, "/usr") })
}

func (h host) find(candidates []string) (tool, error) {
	return findTool(candidates, h.home, filepath.Glob, h.inspect, "")
}

// findTool returns the first usable candidate, or the reason against the first that exists.
// where ends the message that none does.
func findTool(candidates []string, home string, glob func(string) ([]string, error), inspect func(string) (tool, error), where string) (tool, error) {
	var refused error
	for _, candidate := range candidates {
		for _, path := range matches(candidate, home, glob) {
			t, err := inspect(path)
			if err == nil {
				return t, nil
			}
			if !errors.Is(err, fs.ErrNotExist) {
				refused = cmp.Or(refused, err)
			}
		}
	}
	return tool{}, cmp.Or(refused, fmt.Errorf("%s was not found%s", filepath.Base(candidates[0]), where))
}

var digits = regexp.MustCompile(`[0-9]+`)

// matches lists the paths that a candidate names, highest version first.
func matches(candidate, home string, glob func(string) ([]string, error)) []string {
	patterns := []string{candidate}
	if rest, ok := strings.CutPrefix(candidate, "~/"); ok {
		patterns = []string{filepath.Join(home, rest)}
	} else if !filepath.IsAbs(candidate) {
		patterns = []string{"/usr/bin/" + candidate, "/bin/" + candidate, "/usr/local/bin/" + candidate}
	}
	padded := func(s string) string {
		return digits.ReplaceAllStringFunc(s, func(n string) string { return fmt.Sprintf("%012s", n) })
	}
	var all []string
	for _, pattern := range patterns {
		paths, _ := glob(pattern) // The pattern has been checked.
		slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(padded(b), padded(a)) })
		all = append(all, paths...)
	}
	return all
}

func (h host) inspect(path string) (tool, error) {
	resolved, err := h.resolve(path)
	if err != nil {
		return tool{}, err
	}
	if info, err := os.Stat(resolved); err != nil {
		return tool{}, err
	} else if !info.Mode().IsRegular() || info.Mode()&0o001 == 0 {
		return tool{}, fmt.Errorf("%s is not a file that everyone may execute", resolved)
	}
	t := tool{path: resolved, home: installOf(resolved)}
	if filepath.Base(filepath.Dir(resolved)) == "shims" || filepath.Base(resolved) == "rustup" {
		return tool{}, fmt.Errorf("%s is a version manager's shim, and no install was found behind it", path)
	}
	// Some programs go by the name that they were called by, so a link is kept
	// where a box can follow it.
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		if within(dir, "/usr") && within(resolved, "/usr") || within(dir, t.home) && !h.shared(t.home) {
			t.path = filepath.Join(dir, filepath.Base(path))
		}
	}
	return t, nil
}

func installOf(program string) string {
	dir := filepath.Dir(program)
	if filepath.Base(dir) == "bin" {
		return filepath.Dir(dir)
	}
	return dir
}

// resolve follows links, and refuses a path that anyone but root could have
// made or redirected.
func (h host) resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	for _, part := range []string{path, resolved} {
		for _, own := range []string{"/box", "/dev", "/proc", "/sys", "/tmp"} {
			if within(part, own) && !within(h.top, own) {
				return "", fmt.Errorf("%s is not used: a box never sees the host's %s", path, own)
			}
		}
		if err := h.rootOnly(part); err != nil {
			return "", fmt.Errorf("%s is not used: %w", path, err)
		}
	}
	return resolved, nil
}

// rootOnly checks every directory and link on the way to a path that resolves.
func (h host) rootOnly(path string) error {
	for ; within(path, h.top) && path != "/"; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		owner, ok := info.Sys().(*syscall.Stat_t)
		if !ok || owner.Uid != 0 || info.Mode()&0o002 != 0 || info.Mode()&0o020 != 0 && owner.Gid != 0 {
			return fmt.Errorf("a user other than root can change %s", path)
		}
		target, err := os.Readlink(path)
		if err != nil {
			continue // It is no link.
		}
		if !filepath.IsAbs(target) {
			dir, err := filepath.EvalSymlinks(filepath.Dir(path))
			if err != nil {
				return err
			}
			target = filepath.Join(dir, target)
		}
		if err := h.rootOnly(filepath.Clean(target)); err != nil {
			return err
		}
	}
	return nil
}

// shared reports whether a path holds more than one install: a top-level
// directory, a home, or a dot directory in one, such as ~/.cargo with its tokens.
func (h host) shared(path string) bool {
	isHome := func(dir string) bool { return dir == h.home || filepath.Dir(dir) == "/home" }
	parent := filepath.Dir(path)
	return parent == "/" || isHome(path) || within(h.home, path) ||
		isHome(parent) && strings.HasPrefix(filepath.Base(path), ".")
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
