package config

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

// Limits holds the operator's policy on the limits of a run.
type Limits struct {
	// Default applies where a request gives no limit. A zero Wall or Stack is
	// derived from the request's CPU or Memory.
	Default api.Limits
	Max     api.Limits
	// Compile applies to builds. Max does not bound it, since no client sets it.
	Compile api.Limits
}

// dimension is one field of api.Limits.
type dimension struct {
	key   string // in the configuration file
	field string // in a request
	value int64
	// least and most bound what any configuration can allow. Staying under most
	// keeps sums and multiples of limits clear of overflow.
	least, most int64
	show        func(int64) string
}

func dimensions(l api.Limits) [8]dimension {
	const (
		ms, month = int64(time.Millisecond), int64(30 * 24 * time.Hour)
		huge      = int64(1024 * api.TiB)
	)
	return [...]dimension{
		{"cpu", "limits.cpu_ms", int64(l.CPU), ms, month, showDuration},
		{"wall", "limits.wall_ms", int64(l.Wall), ms, month, showDuration},
		{"memory", "limits.memory_bytes", int64(l.Memory), int64(api.MiB), huge, showSize},
		{"processes", "limits.processes", int64(l.Processes), 1, 1 << 22, showCount},
		{"output", "limits.output_bytes", int64(l.Output), 1, huge, showSize},
		{"disk", "limits.disk_bytes", int64(l.Disk), 1, huge, showSize},
		{"stack", "limits.stack_bytes", int64(l.Stack), int64(64 * api.KiB), huge, showSize},
		{"cpus", "limits.cpus", int64(l.CPUs), 1, 1024, showCount},
	}
}

func showDuration(v int64) string { return time.Duration(v).String() }
func showCount(v int64) string    { return strconv.FormatInt(v, 10) }

// showSize never rounds, or a value just past a bound would read the same as the bound.
func showSize(v int64) string {
	short := api.Size(v).String()
	if exact, err := api.ParseSize(short); err == nil && int64(exact) == v {
		return short
	}
	return showCount(v) + "B"
}

// fault says why the value is out of range, or returns "".
func (d dimension) fault(most int64) string {
	switch {
	case d.value < 0:
		return "must not be negative"
	case d.value < d.least:
		return fmt.Sprintf("%s is below the minimum of %s", d.show(d.value), d.show(d.least))
	case d.value > most:
		return fmt.Sprintf("%s is above the maximum of %s", d.show(d.value), d.show(most))
	}
	return ""
}

// Resolve checks the limits that a request asks for and fills in the rest, so
// that no field of the result is zero.
func (l Limits) Resolve(asked api.Limits) (api.Limits, *api.Error) {
	most := dimensions(l.Max)
	for i, d := range dimensions(asked) {
		if d.value == 0 {
			continue
		}
		if fault := d.fault(most[i].value); fault != "" {
			return api.Limits{}, refuse.Invalid(d.field, "%s", fault)
		}
	}
	cpu := cmp.Or(asked.CPU, l.Default.CPU)
	memory := cmp.Or(asked.Memory, l.Default.Memory)
	return api.Limits{
		CPU:       cpu,
		Wall:      cmp.Or(asked.Wall, l.Default.Wall, min(3*cpu+api.Duration(time.Second), l.Max.Wall)),
		Memory:    memory,
		Processes: cmp.Or(asked.Processes, l.Default.Processes),
		Output:    cmp.Or(asked.Output, l.Default.Output),
		Disk:      cmp.Or(asked.Disk, l.Default.Disk),
		Stack:     cmp.Or(asked.Stack, l.Default.Stack, min(memory, l.Max.Stack)),
		CPUs:      cmp.Or(asked.CPUs, l.Default.CPUs),
	}, nil
}

// Clamp lowers each of the limits l to that in most.
func Clamp(l, most api.Limits) api.Limits {
	return api.Limits{
		CPU: min(l.CPU, most.CPU), Wall: min(l.Wall, most.Wall),
		Memory: min(l.Memory, most.Memory), Processes: min(l.Processes, most.Processes),
		Output: min(l.Output, most.Output), Disk: min(l.Disk, most.Disk),
		Stack: min(l.Stack, most.Stack), CPUs: min(l.CPUs, most.CPUs),
	}
}
