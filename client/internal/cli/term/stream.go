package term

import "io"

// wholeRunes cuts a stream only between characters.
type wholeRunes struct{ held []byte }

// next returns what p completes, and holds back a character that it leaves unfinished.
func (w *wholeRunes) next(p []byte) []byte {
	data := append(w.rest(), p...)
	whole := len(data) - unfinished(data)
	w.held = append(w.held, data[whole:]...)
	return data[:whole]
}

// rest gives up what is held back.
func (w *wholeRunes) rest() []byte {
	held := w.held
	w.held = nil
	return held
}

// Writer does what Copy does, to a stream that is pushed.
type Writer struct {
	dst     io.Writer
	escapes bool
	runes   wholeRunes
}

// NewWriter returns a Writer to dst. The caller flushes it after the last Write.
func NewWriter(dst io.Writer) *Writer { return &Writer{dst: dst, escapes: IsTerminal(dst)} }

func (w *Writer) Write(p []byte) (int, error) {
	if !w.escapes {
		return w.dst.Write(p)
	}
	if _, err := w.dst.Write(escape(nil, w.runes.next(p), true)); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Flush writes the bytes of a character that was never finished.
func (w *Writer) Flush() (err error) {
	if rest := w.runes.rest(); len(rest) > 0 {
		_, err = w.dst.Write(escape(nil, rest, true))
	}
	return err
}
