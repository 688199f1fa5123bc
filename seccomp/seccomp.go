// Package seccomp compiles system call policies to BPF.
//
//	set, err := seccomp.NewSet(map[string]string{"docker": "/etc/sandboxd/docker.json"})
//	filter, ok := set.Get(seccomp.Default)
//	program := filter.BPF()
//
// The package never loads a filter. The process to be confined does, with
// SECCOMP_FILTER_FLAG_NEW_LISTENER. A filter allows a call, answers it with an
// errno, or forbids it by returning SECCOMP_RET_USER_NOTIF. Whoever holds the
// listener must then end the program, and can name the call with [Describe].
//
// Only the native ABI of amd64 and arm64 is served; any other is forbidden.
package seccomp

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/seccomp/filter"
)

// The built-in policies.
const (
	// Strict is for a C or C++ solution: threads, but no child processes.
	Strict = "strict"
	// Default is for managed runtimes, interpreters and shell pipelines.
	Default = "default"
	// Compile is Default with working file locks, for toolchains.
	Compile = "compile"
)

// A Filter is a compiled policy.
type Filter = filter.Filter

// Describe is [filter.Describe].
func Describe(arch uint32, nr int32) string { return filter.Describe(arch, nr) }

// Builtin compiles the named built-in policy. Callers keep the result.
func Builtin(name string) (*Filter, error) {
	rules, ok := builtinRules(name)
	if !ok {
		return nil, fmt.Errorf("no built-in seccomp policy %q: want %s, %s or %s", name, Strict, Default, Compile)
	}
	f, err := compileRules(name, rules)
	if err != nil {
		return nil, err
	}
	rules, _ = builtinRules(name, loopbackSockets()...)
	loopback, err := compileRules(name, rules)
	if err != nil {
		return nil, err
	}
	return filter.New(f.BPF(), f.UsesNetwork(), loopback), nil
}

// Networked compiles Compile with IPv4 and IPv6 sockets, for a box in the host's
// network namespace. It has no name and is in no Set, so no run can ask for it.
func Networked() (*Filter, error) {
	return compileRules("networked", slices.Concat(baseline(), network(), runtimes(), locks(), common()))
}

// Metered compiles Compile, or Networked, for a box whose use of a shared disk is
// measured while it runs. It lacks fallocate, which can fill a disk between two
// measurements; callers take the error as a sign to write instead.
func Metered(networked bool) (*Filter, error) {
	extra := []rule{{calls: "fallocate", then: fail(unix.EOPNOTSUPP)}}
	if networked {
		extra = append(extra, network()...)
	}
	rules, _ := builtinRules(Compile, extra...)
	return compileRules("metered", rules)
}

func compileRules(name string, rules []rule) (*Filter, error) {
	t := newTable(unknown)
	if err := t.add(rules); err != nil {
		return nil, fmt.Errorf("compile seccomp policy %q: %w", name, err)
	}
	return t.compile()
}

// A Set holds the filters that a run can name. It is safe for concurrent use.
type Set struct {
	filters map[string]*Filter
}

// NewSet compiles the built-in policies and the operator's profiles, given as
// a map from name to file path.
func NewSet(profiles map[string]string) (*Set, error) {
	s := &Set{filters: map[string]*Filter{}}
	for _, name := range []string{Strict, Default, Compile} {
		f, err := Builtin(name)
		if err != nil {
			return nil, err
		}
		s.filters[name] = f
	}
	validName := regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		if !validName.MatchString(name) {
			return nil, fmt.Errorf("seccomp profile %q: a name is a letter or digit, then up to 63 letters, digits, '.', '_' or '-'", name)
		}
		if _, taken := s.filters[name]; taken {
			return nil, fmt.Errorf("seccomp profile %q: the name belongs to a built-in policy", name)
		}
		f, err := fromFile(profiles[name])
		if err != nil {
			return nil, fmt.Errorf("seccomp profile %q: %w", name, err)
		}
		s.filters[name] = f
	}
	return s, nil
}

// Get returns the named filter.
func (s *Set) Get(name string) (*Filter, bool) {
	f, ok := s.filters[name]
	return f, ok
}

// WithUnixSockets returns the named filter for a box that has a network namespace of its own.
// A built-in policy gains Unix sockets and no others. A profile stays as its author wrote it.
func (s *Set) WithUnixSockets(name string) (*Filter, error) {
	if rules, builtIn := builtinRules(name, unixSockets()...); builtIn {
		return compileRules(name, rules)
	} else if f, ok := s.filters[name]; ok {
		return f, nil
	}
	return nil, fmt.Errorf("no seccomp policy %q", name)
}

// Names lists the filters in alphabetical order.
func (s *Set) Names() []string { return slices.Sorted(maps.Keys(s.filters)) }
