package term

import (
	"cmp"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// Escape makes s safe to print within one line. Control characters, marks that
// reorder text and bytes that are not UTF-8 become escapes such as \x1b.
func Escape(s string) string { return string(escape(nil, []byte(s), false)) }

// EscapeLines is Escape, but keeps newlines and tabs. JSON stays valid.
func EscapeLines(s string) string { return string(escape(nil, []byte(s), true)) }

// Copy copies src to dst: as EscapeLines would if dst is a terminal, and byte
// for byte if not.
func Copy(dst io.Writer, src io.Reader) error {
	if IsTerminal(dst) {
		return copyEscaped(dst, src)
	}
	_, err := io.Copy(dst, src)
	return err
}

func copyEscaped(dst io.Writer, src io.Reader) error {
	w := &Writer{dst: dst, escapes: true}
	_, err := io.Copy(w, src)
	return cmp.Or(err, w.Flush())
}

func escape(dst, src []byte, lines bool) []byte {
	for len(src) > 0 {
		r, n := utf8.DecodeRune(src)
		switch {
		case lines && (r == '\n' || r == '\t'):
			dst = append(dst, src[0])
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case r < ' ', r == utf8.RuneError && n == 1:
			dst = fmt.Appendf(dst, `\x%02x`, src[0])
		case r >= 0x7f && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = append(dst, src[:n]...)
		}
		src = src[n:]
	}
	return dst
}
