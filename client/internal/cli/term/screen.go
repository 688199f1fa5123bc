package term

import (
	"io"
	"os"
	"strings"
)

// Screen is a whole terminal that is redrawn in place.
type Screen struct{ file *os.File }

// OpenScreen switches w to its alternate screen, or returns nil if w is no
// terminal that can redraw. The caller closes the screen.
func OpenScreen(w io.Writer) *Screen {
	if !takesEscapes(w) {
		return nil
	}
	s := &Screen{file: w.(*os.File)}
	_, _ = s.file.WriteString("\x1b[?1049h") // If this fails, so does Draw.
	return s
}

// Size returns the present size.
func (s *Screen) Size() (columns, rows int) { return SizeOf(s.file) }

// Draw replaces what is shown by lines, which are escaped and fit within Size.
// It changes no mode, not even the cursor's, so Ctrl-Z leaves a usable shell.
func (s *Screen) Draw(lines []string) error {
	_, err := s.file.WriteString("\x1b[H" + strings.Join(lines, "\x1b[K\r\n") + "\x1b[J")
	return err
}

// Close brings back what the terminal showed before.
func (s *Screen) Close() {
	_, _ = s.file.WriteString("\x1b[?1049l") // It fails only if the terminal is gone.
}
