package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// Workspaces lists workspaces with what each holds.
func (v View) Workspaces(workspaces []api.Workspace) string {
	rows := [][]string{v.heading("id", "state", "owner", "tenant", "network", "processes", "memory", "disk", "expires", "name", "labels")}
	for _, w := range workspaces {
		rows = append(rows, []string{
			orDash(w.ID), orDash(w.State), fmt.Sprint(w.Owner), orDash(w.Tenant), orDash(w.Network),
			strconv.Itoa(w.Usage.Processes), w.Usage.Memory.String(), w.Usage.Disk.String(), timestamp(w.ExpiresAt),
			orDash(w.Name), labelsOf(w),
		})
	}
	var p page
	p.table("llrllrrrlll", rows)
	return p.String()
}

// Workspace shows one workspace, and what it has tried to reach.
func (v View) Workspace(w api.Workspace) string {
	user := api.WorkspaceUser
	if w.Root {
		user = "root"
	}
	if w.Boot {
		user += ", under systemd"
	}
	cpu, stops := fmt.Sprintf("%s (weight %d", Duration(w.Usage.CPU), w.Limits.CPUWeight), "-"
	if w.Limits.CPUPercent > 0 {
		cpu += fmt.Sprintf(", at most %d%% of a core", w.Limits.CPUPercent)
	}
	if w.Limits.StopAfter > 0 {
		stops = fmt.Sprintf("%v after its last use", w.Limits.StopAfter)
	}
	var p page
	p.table("ll", [][]string{
		{v.Bold("id"), orDash(w.ID)},
		{v.Bold("name"), orDash(w.Name)},
		{v.Bold("labels"), labelsOf(w)},
		{v.Bold("state"), orDash(w.State)},
		{v.Bold("owner"), fmt.Sprintf("uid %d", w.Owner)},
		{v.Bold("tenant"), orDash(w.Tenant)},
		{v.Bold("forked from"), orDash(w.Parent)},
		{v.Bold("image"), orDash(w.Image)},
		{v.Bold("runs as"), user},
		{v.Bold("network"), orDash(w.Network)},
		{v.Bold("seccomp"), orDash(w.Seccomp)},
		{v.Bold("cpu"), cpu + ")"},
		{v.Bold("memory"), fmt.Sprintf("%v of %v", w.Usage.Memory, w.Limits.Memory)},
		{v.Bold("disk"), fmt.Sprintf("%v of %v", w.Usage.Disk, w.Limits.Disk)},
		{v.Bold("inodes"), fmt.Sprintf("%d of %d", w.Usage.Inodes, w.Limits.Inodes)},
		{v.Bold("processes"), fmt.Sprintf("%d of %d", w.Usage.Processes, w.Limits.Processes)},
		{v.Bold("commands"), strconv.Itoa(w.Usage.Commands)},
		{v.Bold("created"), timestamp(w.CreatedAt)},
		{v.Bold("stops"), stops},
		{v.Bold("expires"), fmt.Sprintf("%s (lifetime %v, idle %v)", timestamp(w.ExpiresAt), w.Limits.Lifetime, w.Limits.Idle)},
	})
	if w.Traffic != nil {
		p.gap()
	}
	for _, line := range Network(v.Style, w.Traffic) {
		p.line(line)
	}
	return p.String()
}

func labelsOf(w api.Workspace) string { return orDash(strings.Join(w.Labels.Strings(), ", ")) }

func orDash[T ~string](text T) string { return term.Escape(cmp.Or(string(text), "-")) }
