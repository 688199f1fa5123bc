package term

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"
)

// SizeOf returns the size of the first stream that is a terminal with one, or 80 by 24.
func SizeOf(streams ...any) (columns, rows int) {
	for _, stream := range streams {
		if f, ok := stream.(*os.File); ok {
			if columns, rows, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 && rows > 0 {
				return columns, rows
			}
		}
	}
	return 80, 24
}

// MakeRaw has r, if it is a terminal, pass on every key as it is typed, Ctrl-C and
// Ctrl-Z included. The caller calls restore.
func MakeRaw(r io.Reader) (restore func(), err error) {
	if !IsTerminal(r) {
		return func() {}, nil
	}
	fd := int(r.(*os.File).Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return nil, fmt.Errorf("set up the terminal: %w", err)
	}
	return func() { _ = term.Restore(fd, state) }, nil // It fails only if the terminal is gone.
}

// ResetModes undoes, if w is a terminal, what a program that still runs may have set on it: the
// alternate screen, a hidden cursor, colours, and reports of the mouse, the focus and pasted text.
func ResetModes(w io.Writer) {
	if takesEscapes(w) {
		// It fails only if the terminal is gone.
		_, _ = io.WriteString(w, "\x1b[?1047l\x1b[?25h\x1b[0m\x1b[?1000;1002;1003;1004;1006;2004l\r\n")
	}
}
