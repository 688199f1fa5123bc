package view

import (
	"fmt"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
)

// Terminals lists a workspace's terminals.
func (v View) Terminals(terminals []api.Terminal) string {
	rows := [][]string{v.heading("id", "name", "state", "size", "viewers", "created", "recording")}
	for _, t := range terminals {
		recording := ""
		if r := t.Recording; r != nil && r.Stopped != "" {
			recording = fmt.Sprintf("%v (%s)", r.Size, r.Stopped)
		} else if r != nil {
			recording = r.Size.String()
		}
		rows = append(rows, []string{
			orDash(t.ID), orDash(t.Name), orDash(t.State), fmt.Sprintf("%dx%d", t.Size.Columns, t.Size.Rows),
			strconv.Itoa(t.Viewers), timestamp(t.CreatedAt), orDash(recording),
		})
	}
	var p page
	p.table("lllrrll", rows)
	return p.String()
}
