package gojudge

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	workDir = "/w"
	// extraMemory is go-judge's allowance above memoryLimit, which lets a peak be above the limit.
	extraMemory = 16 * api.KiB
	// clockTick is how late go-judge may notice a limit. Without a clockLimit, that is all the
	// real time that a program has beyond cpuLimit.
	clockTick = 100 * time.Millisecond
	// largestFile is go-judge's default for both the size of a file and copyOutMax.
	largestFile = 256 * api.MiB
	// outputSlack lets a program that is a little over a collector's max run to its end, as on go-judge.
	outputSlack = api.MiB
)

// plan is one command as the daemon runs it, with what the reply needs.
type plan struct {
	run api.Run
	// cpu and memory are the limits as they were asked for. Zero means the daemon's default.
	cpu    api.Duration
	memory api.Size
	// collectors are by descriptor.
	collectors [3]*collector
	// wanted are the files to take from the working directory.
	wanted []wanted
	// cached has the names whose content comes back as a file id.
	cached   map[string]bool
	fileMax  api.Size
	truncate bool
}

type collector struct {
	name string
	max  api.Size
}

type wanted struct {
	// name is as the caller wrote it, and path is relative to the working directory.
	name, path string
	optional   bool
}

// planner translates the commands of one request.
type planner struct {
	pipes []pipe
	most  api.Limits
	open  func(context.Context, *file) (api.Source, error)
}

func (p planner) plan(ctx context.Context, index int, c *command) (_ *plan, err error) {
	out := &plan{
		run: api.Run{Argv: slices.Clone(c.Args), Env: environment(c.Env), ExactEnv: true, ShortDir: true},
		cpu: api.Duration(c.CPU), memory: api.Size(c.Memory),
		fileMax: cmp.Or(api.Size(min(c.CopyOutMax, uint64(p.most.Disk))), largestFile), truncate: c.CopyOutTruncate,
	}
	for fd, f := range c.Files {
		switch {
		case f == nil:
		case f.isCollector():
			out.collectors[fd] = &collector{*f.Name, min(api.Size(*f.Max), p.most.Output)}
		default:
			if out.run.Stdin, err = p.open(ctx, f); err != nil {
				return nil, fmt.Errorf("files[%d]: %w", fd, err)
			}
		}
	}
	if stdout, stderr := out.collectors[1], out.collectors[2]; stdout != nil && stderr != nil && stdout.name == stderr.name {
		out.run.MergeStderr, out.collectors[2] = true, nil
	}
	if out.run.Files, err = p.copyIn(ctx, c.CopyIn); err != nil {
		return nil, err
	}
	// go-judge looks in the working directory before PATH.
	if _, given := out.run.Files[c.Args[0]]; given && !strings.Contains(c.Args[0], "/") {
		out.run.Argv[0] = "./" + c.Args[0]
	}
	p.limit(out, index, c)
	return out, p.copyOut(out, index, c)
}

func environment(entries []string) map[string]string {
	env := make(map[string]string, len(entries))
	for _, entry := range entries {
		// Hydro sends the empty lines of its setting too.
		if name, value, ok := strings.Cut(entry, "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

func (p planner) copyIn(ctx context.Context, files map[string]file) (map[string]api.Source, error) {
	sources := make(map[string]api.Source, len(files))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f, field := files[name], fmt.Sprintf("copyIn[%.80q]", name)
		relative, err := inWorkDir(field, name)
		if err = cmp.Or(err, f.check(field)); err != nil {
			return nil, err
		}
		if _, twice := sources[relative]; twice || !f.isInput() {
			return nil, invalid("%s must be given once, with src, content or fileId", field)
		}
		source, err := p.open(ctx, &f)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field, err)
		}
		source.Executable, source.Writable = true, true
		sources[relative] = source
	}
	return sources, nil
}

// inWorkDir returns a name relative to the working directory.
func inWorkDir(field, name string) (string, error) {
	whole := path.Clean(name)
	if !path.IsAbs(name) {
		whole = path.Join(workDir, name)
	}
	relative, inside := strings.CutPrefix(whole, workDir+"/")
	if !inside {
		return "", invalid("%s is not supported: it must be a file below %s", field, workDir)
	}
	return relative, nil
}

func (p planner) limit(out *plan, index int, c *command) {
	limits := api.Limits{CPU: out.cpu, Wall: api.Duration(cmp.Or(c.RealCPU, c.Clock)), Processes: int(c.Procs), Output: outputSlack}
	if limits.Wall == 0 && limits.CPU > 0 {
		limits.Wall = min(limits.CPU+api.Duration(clockTick), p.most.Wall)
	}
	if out.memory > 0 {
		limits.Memory = min(out.memory+extraMemory, p.most.Memory)
	}
	limits.Stack = api.Size(min(c.Stack, uint64(cmp.Or(limits.Memory, p.most.Memory)), uint64(p.most.Stack)))
	limits.Disk = min(max(out.fileMax, largestFile), p.most.Disk)
	for _, collector := range out.collectors[1:] {
		if collector != nil {
			limits.Output += collector.max
		}
	}
	// go-judge does not bound what goes into a pipe.
	if slices.ContainsFunc(p.pipes, func(joined pipe) bool { return joined.In.Index == index }) {
		limits.Output += largestFile
	}
	limits.Output = min(limits.Output, p.most.Output)
	out.run.Limits = limits
	if c.AddressSpace {
		out.run.Rlimits.AddressSpace = limits.Memory
	}
	if c.DataSegment || c.StrictMemory {
		out.run.Rlimits.Data = limits.Memory
	}
}

// copyOut lists the files to collect. The name of a collector or a pipe means that, not a file.
func (p planner) copyOut(out *plan, index int, c *command) error {
	seen := map[string]bool{}
	for _, collector := range out.collectors {
		if collector != nil {
			seen[collector.name] = true
		}
	}
	for _, joined := range p.pipes {
		if joined.isRecorded() && joined.In.Index == index {
			seen[joined.Name] = true
		}
	}
	out.cached = map[string]bool{}
	for i, entry := range slices.Concat(c.CopyOut, c.CopyOutCached) {
		name, optional := strings.CutSuffix(entry, "?")
		if i >= len(c.CopyOut) {
			out.cached[name] = true
		}
		if seen[name] {
			continue
		}
		seen[name] = true
		relative, err := inWorkDir(fmt.Sprintf("copyOut %.80q", name), name)
		if err != nil {
			return err
		}
		out.wanted = append(out.wanted, wanted{name, relative, optional})
		if !slices.Contains(out.run.Collect, relative) {
			out.run.Collect = append(out.run.Collect, relative)
		}
	}
	return nil
}
