package compare

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"sync"
)

const (
	bufferBytes = 64 << 10
	// margin is how far behind and ahead of its position a stream can be seen.
	margin        = 128
	maxEmptyReads = 100
	// eof is what peek returns at the end.
	eof = -1
)

// spaces is 1 for the six whitespace bytes. It is never written.
var spaces = [256]uint8{' ': 1, '\t': 1, '\n': 1, '\v': 1, '\f': 1, '\r': 1}

func isSpace(c byte) bool { return spaces[c] != 0 }

// endsToken reports whether a result of peek is whitespace or the end.
func endsToken(c int) bool { return c == eof || isSpace(byte(c)) }

// stream is a window on a reader. Comparing only moves pos; lines and tokens are
// counted in bulk, when bytes leave the window.
type stream struct {
	reader io.Reader
	err    error // a failure looks like the end until pair.finish reports it
	buf    []byte
	pos    int

	// These describe the bytes that have left the window.
	place   place
	partial number // their last token, if it goes on in the window

	tracksPlace, tracksNumber bool
}

func (s *stream) reset(r io.Reader) {
	if s.buf == nil {
		s.buf = make([]byte, 0, bufferBytes)
	}
	// A newline in front gives every position a previous byte, and opens line 1.
	*s = stream{reader: r, buf: append(s.buf[:0], '\n'), pos: 1}
}

// fill reads until n bytes, at most margin, lie ahead or the reader has ended.
func (s *stream) fill(n int) {
	for empty := 0; len(s.buf)-s.pos < n && s.err == nil; {
		if len(s.buf) == cap(s.buf) {
			s.slide()
		}
		var got int
		got, s.err = s.reader.Read(s.buf[len(s.buf):cap(s.buf)])
		s.buf = s.buf[:len(s.buf)+got]
		if got > 0 {
			empty = 0
		} else if empty++; empty == maxEmptyReads && s.err == nil {
			s.err = io.ErrNoProgress
		}
	}
}

func (s *stream) slide() {
	gone := s.buf[:s.pos-margin]
	if s.tracksPlace {
		s.place = s.place.after(gone)
	}
	if s.tracksNumber {
		start := tokenStart(gone)
		if start > 0 {
			s.partial = number{}
		}
		s.partial.feed(gone[start:])
	}
	s.buf = s.buf[:copy(s.buf, s.buf[len(gone):])]
	s.pos = margin
}

func (s *stream) peek() int {
	if s.pos == len(s.buf) {
		if s.fill(1); s.pos == len(s.buf) {
			return eof
		}
	}
	return int(s.buf[s.pos])
}

func (s *stream) inToken() bool { return !isSpace(s.buf[s.pos-1]) }

func (s *stream) skipSpace() {
	for s.peek() != eof {
		if s.pos = spaceEnd(s.buf, s.pos); s.pos < len(s.buf) {
			return
		}
	}
}

// readNumber parses the whole token around the position, and moves to its end.
func (s *stream) readNumber() number {
	var n number
	start := tokenStart(s.buf[:s.pos])
	if start == 0 {
		n = s.partial
	}
	n.feed(s.buf[start:s.pos])
	for n.state != invalid && !endsToken(s.peek()) {
		end := tokenEnd(s.buf, s.pos)
		n.feed(s.buf[s.pos:end])
		s.pos = end
	}
	return n
}

// tokenStart returns where the token at the end of b begins.
func tokenStart(b []byte) int {
	i := len(b)
	for i > 0 && !isSpace(b[i-1]) {
		i--
	}
	return i
}

func tokenEnd(b []byte, i int) int {
	for i < len(b) && !isSpace(b[i]) {
		i++
	}
	return i
}

func spaceEnd(b []byte, i int) int {
	for i < len(b) && isSpace(b[i]) {
		i++
	}
	return i
}

// place counts the lines begun, and the tokens begun on the last of them.
type place struct {
	line, token int
	inToken     uint8
}

func (p place) after(b []byte) place {
	if lines := bytes.Count(b, []byte{'\n'}); lines > 0 {
		p = place{line: p.line + lines}
		b = b[bytes.LastIndexByte(b, '\n')+1:]
	}
	// No branch: token lengths are unpredictable.
	tokens, previous := p.token, p.inToken
	for _, c := range b {
		current := spaces[c] ^ 1
		tokens += int(current &^ previous)
		previous = current
	}
	return place{p.line, tokens, previous}
}

// pair is the two sides of a comparison.
type pair struct{ out, ans stream }

var pairs = sync.Pool{New: func() any { return new(pair) }}

func open(output, answer io.Reader) *pair {
	p := pairs.Get().(*pair)
	p.out.reset(output)
	p.ans.reset(answer)
	p.out.tracksPlace = true
	return p
}

// finish releases p. It returns m unless a read has failed, which makes m meaningless.
func (p *pair) finish(m *Mismatch) (*Mismatch, error) {
	defer pairs.Put(p)
	p.out.reader, p.ans.reader = nil, nil
	if p.ans.err != nil && p.ans.err != io.EOF {
		return nil, fmt.Errorf("read the answer: %w", p.ans.err)
	}
	if p.out.err != nil && p.out.err != io.EOF {
		return nil, fmt.Errorf("read the output: %w", p.out.err)
	}
	return m, nil
}

// sameBytes returns how many of the first 8 bytes of a and b agree.
func sameBytes(a, b []byte) int {
	return bits.TrailingZeros64(binary.LittleEndian.Uint64(a)^binary.LittleEndian.Uint64(b)) / 8
}
