package view

import (
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// Languages lists those that were found, and then how to get the others.
func (v View) Languages(languages []api.Language) string {
	found := [][]string{v.heading("id", "name", "version", "files", "allowance")}
	missing := [][]string{v.heading("not installed", "how to install")}
	for _, l := range languages {
		id := term.Escape(l.ID)
		if l.Available {
			found = append(found, []string{v.Good(id), term.Escape(l.Name), term.Escape(l.Version),
				term.Escape(strings.Join(l.Extensions, " ")), allowance(l)})
			continue
		}
		missing = append(missing, []string{v.Warn(id), orDash(l.Install)})
		if l.Reason != "" {
			missing = append(missing, []string{"", v.Dim("(" + term.Escape(l.Reason) + ")")})
		}
	}
	var p page
	if len(found) > 1 {
		p.table("lllll", found)
	}
	if len(missing) > 1 {
		p.gap()
		p.table("ll", missing)
		p.gap()
		p.line("The daemon looks for languages when it starts.")
	}
	return p.String()
}

func allowance(l api.Language) string {
	var parts []string
	if l.TimeFactor != 0 && l.TimeFactor != 1 {
		parts = append(parts, "x"+number(l.TimeFactor))
	}
	if l.ExtraTime != 0 {
		parts = append(parts, "+"+l.ExtraTime.String())
	}
	if l.ExtraMemory != 0 {
		parts = append(parts, "+"+l.ExtraMemory.String())
	}
	return strings.Join(parts, " ")
}
