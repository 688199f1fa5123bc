// Package term writes to what may be a terminal.
//
//	style := term.StyleFor(os.Stderr)
//	fmt.Fprintln(os.Stderr, style.Bad("runtime_error"), term.Escape(result.Message))
//
// Text that a sandboxed program chose goes through Escape or Copy first, so
// that it cannot move the cursor, retitle the window or forge a line.
package term

import (
	"io"
	"os"

	"golang.org/x/term"
)

// IsTerminal reports whether stream, a reader or a writer, is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func takesEscapes(w io.Writer) bool { return IsTerminal(w) && os.Getenv("TERM") != "dumb" }

// Style colours text. Its zero value leaves text as it is.
type Style struct{ Colour bool }

// StyleFor colours only for a terminal, and obeys NO_COLOR and TERM=dumb.
func StyleFor(w io.Writer) Style {
	return Style{Colour: takesEscapes(w) && os.Getenv("NO_COLOR") == ""}
}

// Good marks what went as hoped.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Bad marks a failure.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Warn marks what deserves a look.
func (s Style) Warn(text string) string { return s.paint("33", text) }

// Bold marks a heading.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Dim marks a detail.
func (s Style) Dim(text string) string { return s.paint("2", text) }

func (s Style) paint(code, text string) string {
	if !s.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
