package isolatecli

import (
	"slices"
	"strings"
)

// environment applies the --env rules to the caller's variables.
func (o *options) environment(parent []string) []string {
	var env []string
	if o.fullEnv {
		env = slices.DeleteFunc(slices.Clone(parent), func(entry string) bool { return strings.IndexByte(entry, '=') < 1 })
	}
	// Without this variable, glibc writes fatal errors to the terminal and not to stderr.
	for _, rule := range append([]string{"LIBC_FATAL_STDERR_=1"}, o.env...) {
		name, value, assigns := strings.Cut(rule, "=")
		named := func(entry string) bool { return strings.HasPrefix(entry, name+"=") }
		env = slices.DeleteFunc(env, named)
		if value != "" {
			env = append(env, rule)
		} else if i := slices.IndexFunc(parent, named); !assigns && i >= 0 {
			env = append(env, parent[i])
		}
	}
	return env
}
