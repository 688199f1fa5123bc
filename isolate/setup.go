package isolate

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/rootfs"
)

// usualOpenFiles is a program's limit unless its Spec names another.
const usualOpenFiles = 4096

// setup holds the paths that the program's process uses before exec, in the
// order of wire.h. An empty one is skipped.
type setup [setupSteps]string

func (s *Spec) setup() setup {
	r := s.Redirect
	if r.Dir == "" {
		return setup{s.Dir, r.Stdin, r.Stdout, r.Stderr, ""}
	}
	return setup{r.Dir, r.Stdin, r.Stdout, r.Stderr, s.Dir}
}

func (s setup) describe(step int, err syscall.Errno) string {
	action := setup{"chdir", "open", "open", "open", "chdir"}[step]
	return fmt.Sprintf("%s(%.200q): %v", action, s[step], err)
}

func (s *Spec) checkSetup(assembled bool) error {
	for _, path := range s.setup() {
		if len(path) >= unix.PathMax || strings.ContainsRune(path, 0) {
			return fmt.Errorf("spec: the path %.200q is too long or contains a NUL byte", path)
		}
	}
	switch r := s.Rlimits; {
	case s.Redirect.StderrToStdout && s.Redirect.Stderr != "":
		return errors.New("spec: Stderr and StderrToStdout exclude each other")
	case min(r.AddressSpace, r.Data, r.FileSize, r.OpenFiles) < 0:
		return fmt.Errorf("spec: a resource limit is negative: %+v", r)
	case s.KillAfterCPU < 0 || s.KillAfterCPU > maxDuration:
		return errors.New("spec: KillAfterCPU is negative or longer than a year")
	case assembled && len(s.Files) > 0:
		return errors.New("spec: a box of an assembled root takes no Files")
	}
	return nil
}

// ownRlimits returns the limits that init sets for this run alone.
func (b *Box) ownRlimits(want Rlimits) ([]rlimit, error) {
	if !b.kind.Root.Assembled() {
		want.OpenFiles = min(want.OpenFiles, usualOpenFiles)
	} else if want.OpenFiles == 0 {
		want.OpenFiles = usualOpenFiles
	}
	var limits []rlimit
	for _, l := range [...]rlimit{
		{unix.RLIMIT_AS, uint64(want.AddressSpace)},
		{unix.RLIMIT_DATA, uint64(want.Data)},
		{unix.RLIMIT_FSIZE, uint64(want.FileSize)},
		{unix.RLIMIT_NOFILE, uint64(want.OpenFiles)},
	} {
		if l.value == 0 {
			continue
		}
		var have unix.Rlimit
		if err := unix.Getrlimit(l.resource, &have); err != nil {
			return nil, os.NewSyscallError("getrlimit", err)
		}
		limits = append(limits, rlimit{l.resource, min(l.value, have.Max)})
	}
	return limits, nil
}

// blueprint describes a box of the kind.
func (p *Pool) blueprint(kind Kind) blueprint {
	plan := blueprint{steps: kind.Root.Steps(), rlimits: p.rlimits, fixedAddresses: kind.FixedAddresses, workdir: rootfs.WorkDir}
	plan.filter, plan.watchesIPC = kind.Filter.Watching()
	if kind.ShortDir {
		plan.workdir = rootfs.ShortDir
		plan.steps = append(plan.steps, rootfs.Step{Source: rootfs.WorkDir, Target: rootfs.ShortDir, Flags: unix.MS_BIND})
	}
	if kind.Root.Assembled() {
		plan.assembled, plan.steps, plan.workdir = true, kind.Root.Steps(), "/"
		// Left to ownRlimits, since a container's root could not raise it again.
		plan.rlimits = slices.DeleteFunc(slices.Clone(p.rlimits), func(l rlimit) bool { return l.resource == unix.RLIMIT_NOFILE })
	}
	return plan
}
