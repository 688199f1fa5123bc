package doctor

import (
	"fmt"
	"strings"

	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

const (
	levelColumns = 9
	checkColumns = 14
	// minDetailColumns is the least width that is worth wrapping to.
	minDetailColumns = 20
)

// Format lays the report out for a terminal of so many columns, or without
// wrapping if that is 0. Fixes are never wrapped, so that they can be pasted.
func (r Report) Format(style term.Style, columns int) string {
	paint := map[Level]func(string) string{OK: style.Good, Unknown: style.Dim, Advice: style.Warn, Problem: style.Bad}
	indent := strings.Repeat(" ", levelColumns+checkColumns)
	var out strings.Builder
	for _, f := range r.Findings {
		detail := strings.Join(wrap(term.Escape(f.Detail), columns-len(indent)), "\n"+indent)
		out.WriteString(term.Pad(paint[f.Level](string(f.Level)), levelColumns) + term.Pad(f.Check, checkColumns) + detail + "\n")
		label := "fix:"
		for _, line := range f.Fix {
			out.WriteString(term.PadLeft(label, levelColumns-2) + "  " + style.Bold(term.Escape(line)) + "\n")
			label = ""
		}
	}
	fmt.Fprintf(&out, "\nproblems: %d, advice: %d, unknown: %d, ok: %d\n", r.Count(Problem), r.Count(Advice), r.Count(Unknown), r.Count(OK))
	return out.String()
}

func wrap(text string, columns int) []string {
	if columns < minDetailColumns {
		return []string{text}
	}
	var lines []string
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && term.Width(lines[last])+1+term.Width(word) <= columns {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
