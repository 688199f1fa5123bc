package main

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

const (
	// unbounded is the size of an output that is no screen.
	unbounded = math.MaxInt32
	barWidth  = 20
)

// frame is one poll of the daemon: its status, or why there is none.
type frame struct {
	at     time.Time
	status *api.HostStatus
	err    error
}

func (f frame) object() (any, error) { return f.status, f.err }

// lines lays the frame out within so many columns and rows.
func (f frame) lines(style term.Style, columns, rows int) []string {
	fit := func(format string, args ...any) string {
		return term.Shorten(term.Escape(fmt.Sprintf(format, args...)), columns)
	}
	clock, s := f.at.Format(time.TimeOnly), f.status
	if f.err != nil {
		return []string{style.Bad(fit("%s  waiting for the daemon", clock)), fit("%v", f.err)}[:min(2, rows)]
	}
	state, paint := "ready", style.Good
	if !s.Ready {
		state, paint = "not ready", style.Bad
	}
	lines := []string{
		paint(fit("%s  sandboxd %s is %s", clock, s.Version, state)),
		fit("cores   %s%d of %d busy", bar(float64(s.Cores.Busy), float64(s.Cores.Total), columns), s.Cores.Busy, s.Cores.Total),
		fit("memory  %s%s", bar(float64(s.Memory.Admitted), float64(s.Memory.Budget), columns), memoryText(s.Memory)),
		fit("queue   %s", queueText(s.Queue)),
		fit("boxes   %d ready, %d active, %d dying cgroups", s.Boxes.Ready, s.Boxes.Active, s.Boxes.DyingCgroups),
	}
	if s.Workspaces.Count > 0 {
		lines = append(lines, fit("workspaces: %s", workspacesText(s.Workspaces)))
	}
	// Names come last in a row, and only they are shortened.
	row := func(left, right any, name string) string {
		numbers := fmt.Sprintf("%7v  %7v  ", left, right)
		return fit("%s", numbers+term.Shorten(term.Escape(name), max(columns-len(numbers), 0)))
	}
	var cores, tenants []string
	for _, core := range s.Cores.Each {
		switch {
		case core.Workspaces:
			cores = append(cores, row(core.CPU, "lent", "(workspaces)"))
		case core.Busy:
			cores = append(cores, row(core.CPU, fmt.Sprintf("%.1fs", time.Duration(core.Held).Seconds()), tenantName(core.Tenant)))
		default:
			cores = append(cores, style.Dim(row(core.CPU, "idle", "-")))
		}
	}
	for _, tenant := range s.Queue.Tenants {
		tenants = append(tenants, row(tenant.Waiting, tenant.Running, tenantName(tenant.Tenant)))
	}
	// table adds as much of body as fits in room, below a blank line and a heading.
	table := func(heading string, body []string, hidden, room int) {
		if room -= 2; len(body) == 0 || room < 1 {
			return
		}
		shown := len(body)
		if shown > room || hidden > 0 {
			shown = min(shown, room-1)
		}
		lines = append(append(lines, "", style.Bold(heading)), body[:shown]...)
		if hidden += len(body) - shown; hidden > 0 {
			lines = append(lines, style.Dim(row("", "", fmt.Sprintf("and %d more", hidden))))
		}
	}
	// The tenants keep up to half of the room, however many cores there are.
	room, kept := rows-len(lines), 0
	if len(tenants) > 0 {
		kept = min(len(tenants)+2+min(s.Queue.MoreTenants, 1), room/2)
	}
	table(row("cpu", "held", "tenant"), cores, 0, room-kept)
	table(row("waiting", "running", "tenant"), tenants, s.Queue.MoreTenants, rows-len(lines))
	return lines[:min(len(lines), rows)]
}

// bar shows a share, if the terminal has room for it beside the numbers.
func bar(part, whole float64, columns int) string {
	if whole <= 0 || columns < 3*barWidth+10 {
		return ""
	}
	full := min(max(int(math.Ceil(barWidth*part/whole)), 0), barWidth)
	return "[" + strings.Repeat("#", full) + strings.Repeat(".", barWidth-full) + "] "
}

func tenantName(name string) string { return cmp.Or(name, "(none)") }

func queueText(q api.QueueStatus) string {
	return fmt.Sprintf("%d waiting: %d live, %d batch", q.Live+q.Batch, q.Live, q.Batch)
}

func workspacesText(w api.WorkspaceStatus) string {
	text := fmt.Sprintf("%d, with %d of %d MiB", w.Count, w.Memory/api.MiB, w.MaxMemory/api.MiB)
	if len(w.CPUs) > 0 {
		text += ", on CPU " + strings.Trim(fmt.Sprint(w.CPUs), "[]")
	}
	return text
}

func memoryText(m api.MemoryStatus) string {
	if m.Budget == 0 {
		return fmt.Sprintf("%d MiB admitted, with no budget", m.Admitted/api.MiB)
	}
	return fmt.Sprintf("%d of %d MiB admitted", m.Admitted/api.MiB, m.Budget/api.MiB)
}
