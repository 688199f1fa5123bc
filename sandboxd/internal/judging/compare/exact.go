package compare

import (
	"io"
	"strings"
)

// Exact compares byte for byte. It returns the first difference, with excerpts of
// its line, or nil if there is none.
func Exact(output, answer io.Reader) (*Mismatch, error) {
	p := open(output, answer)
	if p.skipEqual() {
		return p.finish(nil)
	}
	m := p.mismatch(p.out.lineExcerpt(), p.ans.lineExcerpt())
	if what := p.invisibleDifferences(); what != "" {
		m.Message += "; the only difference is in " + what
	} else if p.out.err == io.EOF && m.Got != "" && strings.HasPrefix(m.Expected, m.Got) && p.out.peek() == eof {
		m.Message += "; the output ends early"
	}
	return p.finish(m)
}

// skipEqual moves to the next differing byte, and reports whether there is none.
func (p *pair) skipEqual() bool {
	for {
		out, ans, i, j := p.out.buf, p.ans.buf, p.out.pos, p.ans.pos
		for i+8 <= len(out) && j+8 <= len(ans) {
			if n := sameBytes(out[i:i+8], ans[j:j+8]); n < 8 {
				p.out.pos, p.ans.pos = i+n, j+n
				return false
			}
			i, j = i+8, j+8
		}
		p.out.pos, p.ans.pos = i, j
		if got, want := p.out.peek(), p.ans.peek(); got != want || got == eof {
			return got == want
		}
		p.out.pos++
		p.ans.pos++
	}
}

// lineExcerpt shows the newline only where it is the byte that differs.
func (s *stream) lineExcerpt() string {
	text := s.around(func(c byte) bool { return c == '\n' }).String()
	if s.peek() == '\n' {
		text += `\n`
	}
	return text
}

// invisibleDifferences reads on from a difference. If the sides differ only in what
// an editor does not show, it names that.
func (p *pair) invisibleDifferences() string {
	var seen invisible
	for !p.skipEqual() {
		got, want := seen.skipTrailing(&p.out), seen.skipTrailing(&p.ans)
		if got == '\n' && want == '\n' {
			continue
		}
		if got != eof && want != eof {
			return ""
		}
		seen.finalNewline = got != want
		p.out.skipSpace()
		p.ans.skipSpace()
		if p.out.peek() != p.ans.peek() {
			return ""
		}
	}
	var kinds []string
	if seen.lineEnding {
		kinds = append(kinds, "line endings (CRLF against LF)")
	}
	if seen.trailingSpace {
		kinds = append(kinds, "trailing spaces")
	}
	if seen.finalNewline {
		kinds = append(kinds, "newlines at the end")
	}
	return strings.Join(kinds, " and ")
}

type invisible struct{ lineEnding, trailingSpace, finalNewline bool }

// skipTrailing moves past what may trail a line, and returns the byte after it.
func (v *invisible) skipTrailing(s *stream) int {
	for ; ; s.pos++ {
		switch c := s.peek(); c {
		case '\r':
			v.lineEnding = true
		case ' ', '\t':
			v.trailingSpace = true
		default:
			return c
		}
	}
}
