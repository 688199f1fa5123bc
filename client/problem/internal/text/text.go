// Package text gives test data and configuration files one form if they are text,
// and leaves them alone if not.
//
//	form, err := text.Inspect(firstPass)
//	...
//	clean := form.Clean(secondPass)
//
// The form is UTF-8 without a byte-order mark, with LF after every line. Both
// passes work in constant memory.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/sandboxd/sandboxd/client/sourcetext"
)

// ErrUnmarked refuses what could as well be binary data as text.
var ErrUnmarked = errors.New("looks like UTF-16 without a byte-order mark: save it as UTF-8")

// Form says what a file needs. The zero Form changes nothing.
type Form struct {
	// mark is the start of the file, if that has a byte-order mark.
	mark []byte
	// crlf and cr turn those line ends into LF; newline adds the last one.
	crlf, cr, newline bool
}

// Inspect reads r until it knows its form.
func Inspect(r io.Reader) (Form, error) {
	in := bufio.NewReader(r)
	head, err := in.Peek(in.Size())
	if err != nil && err != io.EOF {
		return Form{}, err
	}
	if unmarkedUTF16(head) {
		return Form{}, ErrUnmarked
	}
	var f Form
	start := bytes.Clone(head[:min(len(head), sourcetext.MarkBytes)])
	// Only a mark makes the decoder change anything.
	if decoded, _, _ := transform.Bytes(sourcetext.Decoder(start), start); !bytes.Equal(decoded, start) {
		f.mark = start
	}
	c, err := count(f.decode(in), f.mark != nil && !bytes.HasPrefix(start, []byte("\ufeff")))
	switch {
	case err != nil:
		return Form{}, err
	case c.binary:
		return Form{}, nil
	case c.invalid:
		// Perhaps an 8-bit code page: only line ends that are all CRLF say so.
		return Form{crlf: c.lf > 0 && c.crlf == c.lf && c.cr == c.lf}, nil
	}
	f.crlf, f.cr = c.crlf > 0, c.cr > 0 && c.lf == 0
	f.newline = c.last != 0 && c.last != '\n' && (!f.cr || c.last != '\r')
	return f, nil
}

// Clean returns r, from the start of the inspected file, in the one form.
func (f Form) Clean(r io.Reader) io.Reader {
	r = f.decode(r)
	if f.crlf || f.cr {
		r = &lineEnds{bufio.NewReader(r), f.cr}
	}
	if f.newline {
		r = io.MultiReader(r, bytes.NewReader([]byte{'\n'}))
	}
	return r
}

// Clean returns a whole file in the one form.
func Clean(data []byte) ([]byte, error) {
	f, err := Inspect(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(f.Clean(bytes.NewReader(data)))
}

func (f Form) decode(r io.Reader) io.Reader {
	if f.mark == nil {
		return r
	}
	return transform.NewReader(r, sourcetext.Decoder(f.mark))
}

func control(b byte) bool { return b < '\t' || b > '\r' && b < ' ' }

// unmarkedUTF16 reports whether head is lines of ASCII with a NUL beside each byte.
func unmarkedUTF16(head []byte) bool {
	if len(head) < 4 || len(head)%2 != 0 || !bytes.ContainsRune(head, '\n') {
		return false
	}
	zero := bytes.IndexByte(head[:2], 0)
	for i, b := range head {
		if i%2 == zero && b != 0 || i%2 != zero && (control(b) || b >= utf8.RuneSelf) {
			return false
		}
	}
	return zero >= 0
}

// charCounts is what a pass over a file found.
type charCounts struct {
	lf, cr, crlf    int64
	binary, invalid bool
	last            rune
}

// count stops at the first sign of binary data. In decoded text, a replacement
// character is such a sign: the decoder puts it for what it cannot read.
func count(r io.Reader, decoded bool) (charCounts, error) {
	var c charCounts
	for in := bufio.NewReader(r); !c.binary; {
		ch, size, err := in.ReadRune()
		switch {
		case err == io.EOF:
			return c, nil
		case err != nil:
			return c, err
		case ch >= utf8.RuneSelf:
			c.invalid, c.binary = c.invalid || size == 1, decoded && ch == utf8.RuneError
		case ch == '\n':
			c.lf++
			if c.last == '\r' {
				c.crlf++
			}
		case ch == '\r':
			c.cr++
		default:
			c.binary = control(byte(ch))
		}
		c.last = ch
	}
	return c, nil
}

// lineEnds drops each CR before an LF, and with lone set turns the others into LF.
type lineEnds struct {
	in   *bufio.Reader
	lone bool
}

func (l *lineEnds) Read(p []byte) (n int, err error) {
	for n < len(p) {
		b, err := l.in.ReadByte()
		if err != nil {
			return n, err
		}
		if b == '\r' {
			next, err := l.in.Peek(1)
			switch {
			case err != nil && err != io.EOF:
				return n, err
			case l.lone:
				b = '\n'
			case err == nil && next[0] == '\n':
				continue
			}
		}
		p[n] = b
		n++
	}
	return n, nil
}
