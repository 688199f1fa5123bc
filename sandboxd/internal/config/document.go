package config

import (
	"log/slog"

	"github.com/sandboxd/sandboxd/client/api"
)

// document is the shape of the file, in which quantities are written with units.
type document struct {
	Socket   string `toml:"socket"`
	StateDir string `toml:"state_dir"`
	Group    string `toml:"group"`
	LogLevel text   `toml:"log_level"`
	Limits   struct {
		Default limitsTable `toml:"default"`
		Max     limitsTable `toml:"max"`
		Compile limitsTable `toml:"compile"`
	} `toml:"limits"`
	Files struct {
		MaxSize text `toml:"max_size"`
	} `toml:"files"`
	Access    Access         `toml:"access"`
	Queue     queueTable     `toml:"queue"`
	Boxes     Boxes          `toml:"boxes"`
	Rootfs    Rootfs         `toml:"rootfs"`
	Seccomp   Seccomp        `toml:"seccomp"`
	Languages Languages      `toml:"languages"`
	Service   serviceTable   `toml:"service"`
	Retention retentionTable `toml:"retention"`
	Images    imagesTable    `toml:"images"`
	Isolate   isolateTable   `toml:"isolate"`

	Workspaces workspacesTable `toml:"workspaces"`

	Networks map[string]networkTable `toml:"networks"`
}

type limitsTable struct {
	CPU       text `toml:"cpu"`
	Wall      text `toml:"wall"`
	Memory    text `toml:"memory"`
	Processes *int `toml:"processes"`
	Output    text `toml:"output"`
	Disk      text `toml:"disk"`
	Stack     text `toml:"stack"`
	CPUs      *int `toml:"cpus"`
}

// text is a value as it was written, quoted or not, to be parsed once its key is known.
type text struct {
	value string
	set   bool
}

// UnmarshalText keeps the value.
func (t *text) UnmarshalText(b []byte) error {
	*t = text{value: string(b), set: true}
	return nil
}

// derived is the value of a default that follows from another limit.
const derived = "auto"

func newDocument(c Config) document {
	return document{
		Socket: c.Socket, StateDir: c.StateDir, Group: c.Group,
		Queue: c.Queue.table(), Boxes: c.Boxes, Rootfs: c.Rootfs, Seccomp: c.Seccomp, Languages: c.Languages,
	}
}

func (d document) config(r *report) Config {
	c := Default()
	c.Socket, c.StateDir, c.Group, c.Boxes = d.Socket, d.StateDir, d.Group, d.Boxes
	c.LogLevel = d.LogLevel.level(r, "log_level", c.LogLevel)
	c.Files.MaxSize = d.Files.MaxSize.size(r, "files.max_size", c.Files.MaxSize)
	c.Queue = d.Queue.queue(r)
	c.Rootfs = Rootfs{Paths: nilIfEmpty(d.Rootfs.Paths), ExtraPaths: nilIfEmpty(d.Rootfs.ExtraPaths)}
	if len(d.Seccomp.Profiles) > 0 {
		c.Seccomp = d.Seccomp
	}

	c.Access, c.Languages = d.Access, d.Languages
	c.Service = d.Service.service(r, c.Service)
	c.Retention = d.Retention.retention(r, c.Retention)
	c.Images = d.Images.images(r, c.Images)
	c.Isolate = d.Isolate.isolate(r, c.Isolate)
	c.Networks = networks(r, d.Networks)
	c.Workspaces = d.Workspaces.workspaces(r, c.Workspaces)

	c.Limits.Compile = d.Limits.Compile.limits(r, "limits.compile.", c.Limits.Compile)
	c.Limits.Max = d.Limits.Max.limits(r, "limits.max.", c.Limits.Max)
	defaults := d.Limits.Default
	for _, t := range []*text{&defaults.Wall, &defaults.Stack} {
		t.set = t.set && t.value != derived
	}
	// Lowering a maximum also lowers a default that the operator did not set.
	c.Limits.Default = defaults.limits(r, "limits.default.", clamp(c.Limits.Default, c.Limits.Max))
	return c
}

func (t limitsTable) limits(r *report, prefix string, base api.Limits) api.Limits {
	return api.Limits{
		CPU:       t.CPU.duration(r, prefix+"cpu", base.CPU),
		Wall:      t.Wall.duration(r, prefix+"wall", base.Wall),
		Memory:    t.Memory.size(r, prefix+"memory", base.Memory),
		Processes: count(r, prefix+"processes", t.Processes, base.Processes),
		Output:    t.Output.size(r, prefix+"output", base.Output),
		Disk:      t.Disk.size(r, prefix+"disk", base.Disk),
		Stack:     t.Stack.size(r, prefix+"stack", base.Stack),
		CPUs:      count(r, prefix+"cpus", t.CPUs, base.CPUs),
	}
}

func clamp(l, most api.Limits) api.Limits {
	return api.Limits{
		CPU: min(l.CPU, most.CPU), Wall: min(l.Wall, most.Wall),
		Memory: min(l.Memory, most.Memory), Processes: min(l.Processes, most.Processes),
		Output: min(l.Output, most.Output), Disk: min(l.Disk, most.Disk),
		Stack: min(l.Stack, most.Stack), CPUs: min(l.CPUs, most.CPUs),
	}
}

func (t text) duration(r *report, key string, unset api.Duration) api.Duration {
	if !t.set {
		return unset
	}
	d, err := api.ParseDuration(t.value)
	checkPositive(r, key, int64(d), err)
	return d
}

func (t text) size(r *report, key string, unset api.Size) api.Size {
	if !t.set {
		return unset
	}
	size, err := api.ParseSize(t.value)
	checkPositive(r, key, int64(size), err)
	return size
}

func (t text) level(r *report, key string, unset slog.Level) slog.Level {
	level := unset
	if t.set && level.UnmarshalText([]byte(t.value)) != nil {
		r.add(key, "%.40q is not debug, info, warn or error", t.value)
	}
	return level
}

func count(r *report, key string, n *int, unset int) int {
	if n == nil {
		return unset
	}
	checkPositive(r, key, int64(*n), nil)
	return *n
}

func checkPositive(r *report, key string, value int64, parseErr error) {
	if parseErr != nil {
		r.add(key, "%v", parseErr)
	} else if value <= 0 {
		r.add(key, "must be more than zero")
	}
}

func nilIfEmpty[T any](s []T) []T {
	if len(s) == 0 {
		return nil
	}
	return s
}
