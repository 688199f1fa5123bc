package view

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// Workspaces lists workspaces with what each holds.
func (v View) Workspaces(workspaces []api.Workspace) string {
	rows := [][]string{v.heading("id", "state", "owner", "tenant", "network", "processes", "memory", "disk", "expires")}
	for _, w := range workspaces {
		rows = append(rows, []string{
			orDash(w.ID), orDash(w.State), fmt.Sprint(w.Owner), orDash(w.Tenant), orDash(w.Network),
			strconv.Itoa(w.Usage.Processes), w.Usage.Memory.String(), w.Usage.Disk.String(), timestamp(w.ExpiresAt),
		})
	}
	var p page
	p.table("llrllrrrl", rows)
	return p.String()
}

// Workspace shows one workspace, and what it has tried to reach.
func (v View) Workspace(w api.Workspace) string {
	user := api.WorkspaceUser
	if w.Root {
		user = "root"
	}
	var p page
	p.table("ll", [][]string{
		{v.Bold("id"), orDash(w.ID)},
		{v.Bold("state"), orDash(w.State)},
		{v.Bold("owner"), fmt.Sprintf("uid %d", w.Owner)},
		{v.Bold("tenant"), orDash(w.Tenant)},
		{v.Bold("forked from"), orDash(w.Parent)},
		{v.Bold("image"), orDash(w.Image)},
		{v.Bold("runs as"), user},
		{v.Bold("network"), orDash(w.Network)},
		{v.Bold("seccomp"), orDash(w.Seccomp)},
		{v.Bold("cpu"), Duration(w.Usage.CPU)},
		{v.Bold("memory"), fmt.Sprintf("%v of %v", w.Usage.Memory, w.Limits.Memory)},
		{v.Bold("disk"), fmt.Sprintf("%v of %v", w.Usage.Disk, w.Limits.Disk)},
		{v.Bold("inodes"), fmt.Sprintf("%d of %d", w.Usage.Inodes, w.Limits.Inodes)},
		{v.Bold("processes"), fmt.Sprintf("%d of %d", w.Usage.Processes, w.Limits.Processes)},
		{v.Bold("commands"), strconv.Itoa(w.Usage.Commands)},
		{v.Bold("created"), timestamp(w.CreatedAt)},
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

func orDash[T ~string](text T) string { return term.Escape(cmp.Or(string(text), "-")) }
