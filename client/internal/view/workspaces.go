package view

import (
	"cmp"
	"fmt"
	"net"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/term"
)

// Workspaces lists workspaces with what each holds.
func (v View) Workspaces(workspaces []api.Workspace) string {
	rows := [][]string{v.heading("id", "state", "owner", "tenant", "network", "processes", "memory", "disk", "expires")}
	for _, w := range workspaces {
		rows = append(rows, []string{
			orDash(w.ID), orDash(w.State), fmt.Sprint(w.Owner), orDash(w.Tenant), orDash(w.Network),
			strconv.Itoa(w.Usage.Processes), w.Usage.Memory.String(), w.Usage.Disk.String(), moment(w.ExpiresAt),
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
		{v.Bold("created"), moment(w.CreatedAt)},
		{v.Bold("expires"), fmt.Sprintf("%s (lifetime %v, idle %v)", moment(w.ExpiresAt), w.Limits.Lifetime, w.Limits.Idle)},
	})
	if w.Traffic != nil {
		v.workspaceTraffic(&p, *w.Traffic)
	}
	return p.String()
}

func (v View) workspaceTraffic(p *page, traffic api.NetworkReport) {
	p.gap()
	p.line(fmt.Sprintf("connections: %d allowed, %d refused; %v sent, %v received",
		traffic.Allowed, traffic.Refused, traffic.Sent, traffic.Received))
	if len(traffic.Attempts) == 0 {
		return
	}
	rows := [][]string{v.heading("destination", "outcome", "count", "reason")}
	for _, attempt := range traffic.Attempts {
		outcome := v.Bad("refused")
		if attempt.Allowed {
			outcome = v.Good("allowed")
		}
		destination := net.JoinHostPort(attempt.Host, strconv.Itoa(attempt.Port))
		rows = append(rows, []string{v.fit(destination, 40), outcome, strconv.Itoa(attempt.Count), term.Escape(attempt.Reason)})
	}
	p.table("llrl", rows)
}

func orDash[T ~string](text T) string { return term.Escape(cmp.Or(string(text), "-")) }
