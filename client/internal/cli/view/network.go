package view

import (
	"fmt"
	"net"
	"strconv"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// Network shows what a box tried to reach: a line of totals, then a line for each
// destination and outcome. A nil report gives no lines.
func Network(style term.Style, r *api.NetworkReport) []string {
	if r == nil {
		return nil
	}
	lines := []string{fmt.Sprintf("network: %d allowed, %d refused, sent %v, received %v", r.Allowed, r.Refused, r.Sent, r.Received)}
	unlisted := r.Allowed + r.Refused
	for _, a := range r.Attempts {
		unlisted -= a.Count
		outcome, text := style.Bad("refused"), net.JoinHostPort(a.Host, strconv.Itoa(a.Port))
		if a.Allowed {
			outcome = style.Good("allowed")
		}
		if a.Host == "" && a.Port == 0 {
			text = "(no destination)"
		}
		if a.Address != "" && a.Address != a.Host {
			text += " at " + a.Address
		}
		if a.Count > 1 {
			text += fmt.Sprintf(", %d times", a.Count)
		}
		if a.Reason != "" {
			text += ": " + a.Reason
		}
		lines = append(lines, "  "+outcome+" "+term.Escape(text))
	}
	if unlisted > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", unlisted))
	}
	return lines
}
