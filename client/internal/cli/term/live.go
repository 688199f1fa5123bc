package term

import "io"

// Live is one line of progress that is rewritten in place. It writes nothing
// unless its writer is a terminal that can erase.
type Live struct {
	w     io.Writer
	shown string
}

// NewLive returns a line on w that is still empty.
func NewLive(w io.Writer) *Live {
	if !takesEscapes(w) {
		w = io.Discard
	}
	return &Live{w: w}
}

// Show replaces the line by text, which it escapes.
func (l *Live) Show(text string) {
	// A line that wraps could not be erased.
	text = Shorten(Escape(text), Columns(l.w)-1)
	if text != l.shown {
		_, _ = io.WriteString(l.w, "\r\x1b[K"+text) // progress is not worth failing for
		l.shown = text
	}
}

// Clear erases the line.
func (l *Live) Clear() { l.Show("") }
