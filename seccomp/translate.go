package seccomp

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/opencontainers/runc/libcontainer/configs"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

const (
	argCount = 6
	maxErrno = 4095
	// newestReviewed is the last call that the baseline takes into account. A
	// profile that allows by default does not thereby allow later ones.
	newestReviewed = unix.SYS_SET_MEMPOLICY_HOME_NODE
)

// profileTable puts a profile's rules behind the baseline.
func profileTable(config *configs.Seccomp) (*table, error) {
	fallback, err := translateAction(config.DefaultAction, config.DefaultErrnoRet)
	if err != nil {
		return nil, fmt.Errorf("defaultAction: %w", err)
	}
	t := newTable(fallback)
	// A libc newer than the profile falls back only on ENOSYS.
	t.beyond = unknown
	if fallback == allow {
		t.newest = newestReviewed
	}
	var rules []rule
	for _, call := range config.Syscalls {
		translated, err := translateRule(call)
		if err != nil {
			return nil, fmt.Errorf("rule for %q: %w", call.Name, err)
		}
		nr, err := number(call.Name)
		if err != nil || strings.ContainsRune(call.Name, 0) {
			// Profiles list calls newer than libseccomp. Skipping one is safe
			// unless the default would then let a refused call through.
			if fallback == allow && translated[0].then != allow {
				return nil, fmt.Errorf("rule for %q: cannot refuse a system call that libseccomp does not know", call.Name)
			}
			continue
		}
		if fallback != allow {
			t.newest = max(t.newest, nr)
		}
		rules = append(rules, translated...)
	}
	// A profile's rules have no order, so where they overlap the strictest wins.
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Compare(leniency(a.then), leniency(b.then)) })
	return t, t.add(slices.Concat(baseline(), rules))
}

func leniency(a action) int {
	switch a {
	case forbid:
		return 0
	case allow:
		return 2
	}
	return 1
}

func translateAction(a configs.Action, errno *uint) (action, error) {
	switch a {
	case configs.Allow, configs.Log:
		return allow, nil
	case configs.Kill, configs.KillThread, configs.KillProcess, configs.Trap:
		return forbid, nil
	case configs.Errno:
		if errno == nil {
			return fail(unix.EPERM), nil
		}
		if *errno > maxErrno {
			return 0, fmt.Errorf("errno %d is above %d", *errno, maxErrno)
		}
		return fail(unix.Errno(*errno)), nil
	}
	return 0, errors.New("SCMP_ACT_TRACE and SCMP_ACT_NOTIFY are not supported: a box has no tracer and holds its own listener")
}

// translateRule returns one rule or more. As in runc, conditions must all
// hold, unless two are on the same argument: then any one suffices.
func translateRule(call *configs.Syscall) ([]rule, error) {
	then, err := translateAction(call.Action, call.ErrnoRet)
	if err != nil {
		return nil, err
	}
	var conditions []condition
	var seen [argCount]bool
	repeated := false
	for _, arg := range call.Args {
		c, err := translateCondition(call.Name, arg)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, c)
		repeated = repeated || seen[c.arg]
		seen[c.arg] = true
	}
	if !repeated {
		return []rule{{call.Name, conditions, then}}, nil
	}
	var rules []rule
	for _, c := range conditions {
		rules = append(rules, rule{call.Name, when(c), then})
	}
	return rules, nil
}

func translateCondition(call string, arg *configs.Arg) (condition, error) {
	if arg.Index >= argCount {
		return condition{}, fmt.Errorf("argument index %d is above %d", arg.Index, argCount-1)
	}
	c := condition{arg: arg.Index, mask: math.MaxUint64}
	if isInt(call, arg.Index) {
		c.mask = math.MaxUint32
	}
	value := arg.Value
	switch arg.Op {
	case configs.EqualTo, configs.NotEqualTo:
		c.test, c.negated = bpf.JumpEqual, arg.Op == configs.NotEqualTo
	case configs.GreaterThan, configs.LessThanOrEqualTo:
		c.test, c.negated = bpf.JumpGreaterThan, arg.Op == configs.LessThanOrEqualTo
	case configs.GreaterThanOrEqualTo, configs.LessThan:
		c.test, c.negated = bpf.JumpGreaterOrEqual, arg.Op == configs.LessThan
	case configs.MaskEqualTo:
		c.test, c.mask, value = bpf.JumpEqual, c.mask&arg.Value, arg.ValueTwo
	default:
		return condition{}, fmt.Errorf("unsupported comparison %d", arg.Op)
	}
	if c.test == bpf.JumpEqual {
		value &= c.mask
	}
	c.values = []uint64{value}
	return c, nil
}

// isInt reports whether the kernel reads only 32 bits of an argument. It knows
// the arguments that profiles commonly test; the rest are compared whole.
func isInt(call string, arg uint) bool {
	switch call {
	case "socket", "socketpair", "setsockopt", "getsockopt":
		return arg <= 2
	case "ioctl", "fcntl", "kill", "prlimit64":
		return arg <= 1
	case "clone", "prctl", "personality", "setrlimit", "read", "write":
		return arg == 0
	case "open":
		return arg == 1
	case "openat", "madvise":
		return arg == 2
	}
	return false
}
