package isolatecli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// options is a command line. Sizes are bytes, and a limit of 0 is none.
type options struct {
	command string // the option that says what to do, such as "init"
	argv    []string

	box                   int64
	meta                  string
	stdin, stdout, stderr string
	stderrToStdout        bool
	chdir                 string
	verbose, silent, wait bool

	addressSpace, stack, fileSize, cgMemory int64
	openFiles, processes                    int64
	cpu, wall, extra                        time.Duration
	quota                                   api.BoxQuota

	env           []string
	fullEnv       bool
	dirs          []dirRule
	noDefaultDirs bool

	cg, needsCG                        bool
	shareNet, inheritFDs, specialFiles bool
}

// The largest values of numeric options.
const (
	maxBoxID   = 1 << 31
	maxCount   = math.MaxInt32
	maxKiB     = math.MaxUint32
	maxSeconds = math.MaxInt32 / 1000
)

func parse(args []string) (*options, error) {
	o := &options{openFiles: 64, processes: 1}
	var err error
	if o.argv, err = getopt(o.table(), args); err != nil {
		return nil, err
	}
	switch {
	case o.command == "":
		return nil, errors.New("give one of --init, --run and --cleanup")
	case o.command == "run" && len(o.argv) == 0:
		return nil, errors.New("--run needs a program")
	case o.command != "run" && len(o.argv) > 0:
		return nil, fmt.Errorf("--%s takes no operands", o.command)
	case o.needsCG && !o.cg:
		return nil, errors.New("--cg-mem needs --cg")
	}
	return o, nil
}

func (o *options) table() []option {
	const owner = "a box belongs to the user who calls, so call as that user"
	return []option{
		o.commandOption("init"),
		o.commandOption("run"),
		o.commandOption("cleanup"),
		o.commandOption("version"),
		o.commandOption("help"),
		o.commandOption("check-config"),

		{"box-id", 'b', required, number(&o.box, maxBoxID, 1)},
		{"meta", 'M', required, text(&o.meta)},
		{"stdin", 'i', required, text(&o.stdin)},
		{"stdout", 'o', required, text(&o.stdout)},
		{"stderr", 'r', required, func(v string) error { o.stderr, o.stderrToStdout = v, false; return nil }},
		{"stderr-to-stdout", 0, none, func(string) error { o.stderr, o.stderrToStdout = "", true; return nil }},
		{"chdir", 'c', required, text(&o.chdir)},
		{"verbose", 'v', none, enable(&o.verbose)},
		{"silent", 's', none, enable(&o.silent)},
		{"wait", 0, none, enable(&o.wait)},

		{"mem", 'm', required, number(&o.addressSpace, maxKiB, 1024)},
		{"stack", 'k', required, number(&o.stack, maxKiB, 1024)},
		{"fsize", 'f', required, number(&o.fileSize, maxKiB, 1024)},
		{"quota", 'q', required, o.setQuota},
		{"open-files", 'n', required, number(&o.openFiles, maxCount, 1)},
		{"processes", 'p', optional, o.setProcesses},
		{"time", 't', required, seconds(&o.cpu)},
		{"wall-time", 'w', required, seconds(&o.wall)},
		{"extra-time", 'x', required, seconds(&o.extra)},

		{"env", 'E', required, o.addEnv},
		{"full-env", 'e', none, enable(&o.fullEnv)},
		{"dir", 'd', required, o.addDir},
		{"no-default-dirs", 'D', none, enable(&o.noDefaultDirs)},

		{"cg", 0, none, enable(&o.cg)},
		{"cg-mem", 0, required, func(v string) error { o.needsCG = true; return number(&o.cgMemory, maxKiB, 1024)(v) }},
		// Judges written for isolate 1 pass these. Time is always the whole cgroup's.
		{"cg-timing", 0, none, ignore},
		{"no-cg-timing", 0, none, ignore},

		{"share-net", 0, none, enable(&o.shareNet)},
		{"inherit-fds", 0, none, enable(&o.inheritFDs)},
		{"special-files", 0, none, enable(&o.specialFiles)},

		{"core", 0, required, unsupported("boxes write no core files", "0")},
		{"tty-hack", 0, none, unsupported("a box never controls a terminal")},
		{"as-uid", 0, required, unsupported(owner)},
		{"as-gid", 0, required, unsupported(owner)},
		{"print-cg-root", 0, none, unsupported("the daemon keeps its cgroups to itself; see sandboxctl doctor")},
	}
}

func (o *options) commandOption(name string) option {
	return option{long: name, set: func(string) error {
		if o.command != "" && o.command != name {
			return fmt.Errorf("cannot be combined with --%s", o.command)
		}
		o.command = name
		return nil
	}}
}

func (o *options) setProcesses(value string) error {
	if value == "" {
		value = "0"
	}
	return number(&o.processes, maxCount, 1)(value)
}

func (o *options) setQuota(value string) error {
	blocks, inodes, ok := strings.Cut(value, ",")
	if !ok {
		return fmt.Errorf("%q is not BLOCKS,INODES", value)
	}
	err := cmp.Or(number((*int64)(&o.quota.Disk), maxKiB, 1024)(blocks), number(&o.quota.Inodes, maxCount, 1)(inodes))
	if o.quota.Disk == 0 { // isolate then sets no quota on inodes either
		o.quota.Inodes = 0
	}
	return err
}

func (o *options) addEnv(rule string) error {
	if rule == "" || rule[0] == '=' {
		return fmt.Errorf("%q names no variable", rule)
	}
	o.env = append(o.env, rule)
	return nil
}

func (o *options) addDir(value string) error {
	rule, err := parseDirRule(value)
	if err != nil {
		return fmt.Errorf("%q: %w", value, err)
	}
	o.dirs = append(o.dirs, rule)
	return nil
}

func ignore(string) error { return nil }

func enable(target *bool) func(string) error {
	return func(string) error { *target = true; return nil }
}

func text(target *string) func(string) error {
	return func(value string) error { *target = value; return nil }
}

func number(target *int64, most uint64, unit int64) func(string) error {
	return func(value string) error {
		n, err := strconv.ParseUint(value, 10, 64)
		if err != nil || n > most {
			return fmt.Errorf("%q is not a whole number from 0 to %d", value, most)
		}
		*target = int64(n) * unit
		return nil
	}
}

func seconds(target *time.Duration) func(string) error {
	return func(value string) error {
		s, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(s) || s < 0 || s > maxSeconds {
			return fmt.Errorf("%q is not a number of seconds from 0 to %d", value, maxSeconds)
		}
		*target = time.Duration(math.Round(s*1000)) * time.Millisecond
		if s > 0 { // a tiny limit must not become none
			*target = max(*target, time.Millisecond)
		}
		return nil
	}
}

// unsupported refuses an option, unless its value asks for nothing.
func unsupported(reason string, harmless ...string) func(string) error {
	return func(value string) error {
		if slices.Contains(harmless, value) {
			return nil
		}
		return errors.New("not supported: " + reason)
	}
}
