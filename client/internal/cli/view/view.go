// Package view lays out reports, grids and lists for people to read.
//
//	fmt.Print(view.For(os.Stdout).Report(report))
//
// It escapes all text that it is given, so what it returns is safe to print.
package view

import (
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/cli/term"
)

// plainColumns is the width of a grid that does not go to a terminal.
const plainColumns = 100

// View says what the output can show. Its zero value is plain ASCII.
type View struct {
	term.Style
	// Columns is the terminal's width. With 0, no name is shortened.
	Columns int
	// Unicode allows bars to be drawn with line characters.
	Unicode bool
}

// For returns the view that suits w.
func For(w io.Writer) View {
	return View{Style: term.StyleFor(w), Columns: term.Columns(w), Unicode: term.IsTerminal(w) && localeIsUTF8()}
}

func localeIsUTF8() bool {
	for _, name := range []string{"LC_ALL", "LC_CTYPE", "LANG"} {
		if locale := strings.ToLower(os.Getenv(name)); locale != "" {
			return strings.Contains(locale, "utf-8") || strings.Contains(locale, "utf8")
		}
	}
	return false
}

// Duration shows d to a precision that suits its size.
func Duration(d api.Duration) string {
	if d.Std() < time.Second {
		return fmt.Sprintf("%.1fms", d.Std().Seconds()*1e3)
	}
	return fmt.Sprintf("%.3fs", d.Std().Seconds())
}

// Count is a number with its noun, such as "1 test" or "2 tests".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func number(x float64) string { return strconv.FormatFloat(math.Round(x*1e4)/1e4, 'f', -1, 64) }

func score(got, most float64) string { return number(got) + "/" + number(most) }

// paint colours text by a verdict, and by whether it came with all the credit.
func (v View) paint(verdict api.Verdict, full bool, text string) string {
	switch {
	case verdict == api.VerdictAccepted && full:
		return v.Good(text)
	case verdict == api.VerdictAccepted:
		return v.Warn(text)
	case verdict == api.VerdictSkipped, verdict == api.VerdictCancelled:
		return v.Dim(text)
	}
	return v.Bad(text)
}

func (v View) verdict(verdict api.Verdict, full bool) string {
	return v.paint(verdict, full, term.Escape(string(verdict)))
}

// fit escapes a name, and shortens it so that other columns remain beside it.
func (v View) fit(name string, others int) string {
	const shortest = 12
	if name = term.Escape(name); v.Columns == 0 {
		return name
	}
	return term.Shorten(name, max(shortest, v.Columns-others))
}

// page collects lines.
type page struct{ strings.Builder }

func (p *page) line(parts ...string) {
	p.WriteString(strings.TrimRight(strings.Join(parts, ""), " ") + "\n")
}

// gap parts what follows from what is there.
func (p *page) gap() {
	if p.Len() > 0 {
		p.line()
	}
}

// quote adds untrusted lines behind a margin, so that none passes for ours.
func (p *page) quote(margin, text string) {
	for line := range strings.Lines(text) {
		p.line(margin, term.EscapeLines(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")))
	}
}

// table aligns rows. Each byte of align is 'l' or 'r', for one column.
func (p *page) table(align string, rows [][]string) {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], term.Width(cell))
		}
	}
	for _, row := range rows {
		var cells []string
		for i, cell := range row {
			if align[i] == 'r' {
				cells = append(cells, term.PadLeft(cell, widths[i]))
			} else {
				cells = append(cells, term.Pad(cell, widths[i]))
			}
		}
		p.line(strings.Join(cells, "  "))
	}
}

func (v View) heading(names ...string) []string {
	for i, name := range names {
		names[i] = v.Bold(name)
	}
	return names
}
