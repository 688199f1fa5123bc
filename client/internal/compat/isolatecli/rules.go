package isolatecli

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// dirRule is one --dir.
type dirRule struct {
	// inside is a clean absolute path.
	inside string
	// outside is the caller's path, one relative to the box's folder ("./box"),
	// or with fs a type of file system. Empty, it removes the rule for inside.
	outside string

	rw, dev, noexec, maybe, fs, tmp, norec bool
}

func defaultRules() []dirRule {
	return []dirRule{
		{inside: "/box", outside: "./box", rw: true},
		{inside: "/bin", outside: "/bin"},
		{inside: "/dev", outside: "/dev", dev: true, norec: true},
		{inside: "/dev/shm", outside: "tmpfs", fs: true, rw: true},
		{inside: "/lib", outside: "/lib"},
		{inside: "/lib64", outside: "/lib64", maybe: true},
		{inside: "/proc", outside: "proc", fs: true},
		{inside: "/tmp", tmp: true, rw: true},
		{inside: "/usr", outside: "/usr"},
	}
}

func parseDirRule(value string) (dirRule, error) {
	words := strings.Split(value, ":")
	inside, outside, mapped := strings.Cut(words[0], "=")
	r := dirRule{inside: path.Join("/", inside), outside: outside}
	if r.inside == "/" || slices.Contains(strings.Split(inside, "/"), "..") {
		return r, errors.New("the path in the box must be below / and have no .. in it")
	}
	flags := map[string]*bool{"rw": &r.rw, "dev": &r.dev, "noexec": &r.noexec, "maybe": &r.maybe, "fs": &r.fs, "tmp": &r.tmp, "norec": &r.norec}
	for _, word := range words[1:] {
		if flags[word] == nil {
			return r, fmt.Errorf("unknown option %q", word)
		}
		*flags[word] = true
	}
	r.rw = r.rw || r.tmp
	if !mapped && !r.fs && !r.tmp {
		r.outside = r.inside
	}
	switch {
	case r.tmp && (mapped || r.fs):
		return r, errors.New("tmp takes no source")
	case r.fs && r.outside != "proc" && r.outside != "tmpfs":
		return r, fmt.Errorf("not supported: fs mounts proc or tmpfs, not %q", r.outside)
	case r.fs || r.outside == "":
	case !path.IsAbs(r.outside) && !strings.HasPrefix(r.outside, "./"):
		return r, errors.New("the source must start with / or ./")
	case r.dev && path.Clean(r.outside) != "/dev":
		return r, errors.New("not supported: dev works for /dev alone")
	}
	return r, nil
}

// rules returns the rules in force, in the order of mounting. A replacement
// keeps the place of the rule that it replaces.
func (o *options) rules() []dirRule {
	var rules []dirRule
	if !o.noDefaultDirs {
		rules = defaultRules()
	}
	for _, rule := range o.dirs {
		if i := slices.IndexFunc(rules, func(r dirRule) bool { return r.inside == rule.inside }); i >= 0 {
			rules[i] = rule
		} else {
			rules = append(rules, rule)
		}
	}
	return slices.DeleteFunc(rules, func(r dirRule) bool { return r.outside == "" && !r.tmp })
}
