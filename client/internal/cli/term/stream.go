package term

import (
	"io"

	"github.com/sandboxd/sandboxd/client/internal/runes"
)

// Writer does what Copy does, to a stream that is pushed.
type Writer struct {
	dst     io.Writer
	escapes bool
	runes   runes.Joiner
}

// NewWriter returns a Writer to dst. The caller flushes it after the last Write.
func NewWriter(dst io.Writer) *Writer { return &Writer{dst: dst, escapes: IsTerminal(dst)} }

func (w *Writer) Write(p []byte) (int, error) {
	if !w.escapes {
		return w.dst.Write(p)
	}
	if _, err := w.dst.Write(escape(nil, w.runes.Next(p), true)); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Flush writes the bytes of a character that was never finished.
func (w *Writer) Flush() (err error) {
	if rest := w.runes.Rest(); len(rest) > 0 {
		_, err = w.dst.Write(escape(nil, rest, true))
	}
	return err
}
