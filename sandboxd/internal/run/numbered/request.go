package numbered

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate/boxapi"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

const (
	// maxTextBytes bounds the arguments, the environment and the paths together.
	maxTextBytes = 128 << 10
	maxOpenFiles = 1 << 16
	// kernelShare is what a cgroup may be charged beyond a process's address space.
	kernelShare = 64 * api.MiB
)

// Check refuses a faulty request, or says how many files must come with it.
func (s *Set) Check(run *api.BoxRun) (files int, err error) {
	l := run.Limits
	switch {
	case len(run.Argv) == 0 || run.Argv[0] == "":
		return 0, refuse.Invalid("argv", "must name a program")
	case run.ShareNet && !s.ShareNet:
		return 0, refuse.Request(api.CodeForbidden, "the caller's network is not shared unless the operator sets isolate.share_net")
	case run.StderrToStdout && run.Stderr != "":
		return 0, refuse.Invalid("stderr_to_stdout", "excludes stderr")
	case len(run.Mounts) > api.MaxBoxMounts:
		return 0, refuse.Invalid("mounts", "there are %d, and the limit is %d", len(run.Mounts), api.MaxBoxMounts)
	case min(l.CPU, l.KillAfterCPU, l.Wall) < 0 || min(l.Memory, l.AddressSpace, l.Stack, l.FileSize) < 0 || min(l.Processes, l.OpenFiles) < 0:
		return 0, refuse.Invalid("limits", "must not be negative")
	}
	if runner.ArgBytes(slices.Concat(run.Argv, run.Env, []string{run.Dir, run.Stdin, run.Stdout, run.Stderr})...) > maxTextBytes {
		return 0, refuse.TooLarge("argv", "with the environment and the paths it exceeds %d bytes", maxTextBytes)
	}
	if refusal := cmp.Or(runner.CheckStrings("argv", run.Argv), runner.CheckStrings("env", run.Env), runner.CheckString("dir", run.Dir),
		runner.CheckString("stdin", run.Stdin), runner.CheckString("stdout", run.Stdout), runner.CheckString("stderr", run.Stderr)); refusal != nil {
		return 0, refusal
	}
	for i, number := range run.Descriptors {
		if number < 0 || number >= api.MaxBoxDescriptors || i > 0 && number <= run.Descriptors[i-1] {
			return 0, refuse.Invalid("descriptors", "must rise, from 0 to at most %d", api.MaxBoxDescriptors-1)
		}
	}
	types := []api.MountType{api.MountBind, api.MountBox, api.MountTmp, api.MountProc, api.MountTmpfs, api.MountDev}
	for i, m := range run.Mounts {
		if m.Type == api.MountBind {
			files++
		}
		if !slices.Contains(types, m.Type) {
			return 0, refuse.Invalid(fmt.Sprintf("mounts[%d].type", i), "%.40q is not one of %v", m.Type, types)
		}
		if !path.IsAbs(m.Target) || path.Clean(m.Target) != m.Target {
			return 0, refuse.Invalid(fmt.Sprintf("mounts[%d].target", i), "%.200q is not a clean, absolute path", m.Target)
		}
	}
	return files + len(run.Descriptors), nil
}

// capped returns asked, or most if that asks for no limit or for more.
func capped[T ~int | ~int64](asked, most T) T { return min(cmp.Or(asked, most), most) }

// request is the run but for its box and cores. files are the mounts' sources, then the descriptors.
func (s *Set) request(run *api.BoxRun, files []*os.File) protocol.RunNumbered {
	asked, most := run.Limits, s.Max()
	memory := cmp.Or(asked.Memory, s.Memory)
	if asked.Memory == 0 && asked.AddressSpace > 0 {
		// Allocations must fail before the cgroup kills.
		if one := min(asked.AddressSpace, most.Memory) + kernelShare; asked.Processes == 1 || one > memory {
			memory = one
		}
	}
	memory = max(min(memory, most.Memory), api.MiB)
	q := protocol.RunNumbered{
		Program: protocol.Program{Argv: run.Argv, Env: run.Env, Limits: boxes.Limits(api.Limits{
			CPU: capped(asked.CPU, most.CPU), Wall: capped(asked.Wall, most.Wall), Memory: memory,
			Processes: capped(asked.Processes, most.Processes), Output: most.Output, Disk: most.Disk, Stack: capped(asked.Stack, most.Stack),
		})},
		Dir: cmp.Or(run.Dir, "/box"), Stdin: run.Stdin, Stdout: run.Stdout, Stderr: run.Stderr,
		StderrToStdout: run.StderrToStdout, ShareNet: run.ShareNet, KeepSpecialFiles: run.KeepSpecialFiles,
		AddressSpace: int64(asked.AddressSpace),
		FileSize:     int64(capped(asked.FileSize, most.Disk)),
		OpenFiles:    int64(capped(asked.OpenFiles, maxOpenFiles)),
		KillAfterCPU: min(asked.KillAfterCPU, most.CPU).Std(),
	}
	if asked.Stack == 0 && memory <= most.Stack {
		q.Program.Limits.StackBytes = boxapi.UnlimitedStack
	}
	for _, m := range run.Mounts {
		mount := protocol.Mount{Type: string(m.Type), Target: m.Target, Writable: m.Writable, NoExec: m.NoExec, Recursive: m.Recursive}
		if m.Type == api.MountBind {
			mount.Source, files = files[0], files[1:]
		}
		q.Mounts = append(q.Mounts, mount)
	}
	for i, number := range run.Descriptors {
		q.Program.Direct = append(q.Program.Direct, boxapi.Descriptor{Number: number, File: files[i]})
	}
	return q
}
