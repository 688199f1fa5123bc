package compare

// gap sums up the white space after a token, in constant memory. Its lines are those
// that begin within it. One is blank if it has no token, and empty if it has nothing but
// carriage returns.
type gap struct {
	breaks int
	// spaced counts the lines that are blank but not empty, and lastSpaced is the number of the last.
	spaced, lastSpaced int
	// tail is a hash of what follows the last break, and zero if nothing does.
	tail uint64
	// last says that no token follows.
	last bool
}

func (c *lineComparer) readGap(s *stream) (g gap) {
	const prime = 1099511628211
	for hasSpace := false; ; s.pos++ {
		b := s.peek()
		if !c.endsToken(b) {
			return g
		}
		if b != eof && b != '\n' && (b != '\r' || !c.crBreaks) {
			g.tail, hasSpace = (g.tail^uint64(b+1))*prime, hasSpace || b != '\r'
			continue
		}
		if hasSpace && g.breaks > 0 {
			g.spaced, g.lastSpaced = g.spaced+1, g.breaks
		}
		if g.last = b == eof; g.last {
			return g
		}
		g.breaks, g.tail, hasSpace = g.breaks+1, 0, false
	}
}

// These count a gap's lines, but for those that a judge ignores.

func (g gap) all() int { return g.breaks }

func (g gap) butTrailingBlank() int {
	if g.last {
		return 0
	}
	return g.breaks
}

func (g gap) butBlank() int { return min(g.butTrailingBlank(), 1) }

func (g gap) butEmpty() int { return g.butBlank() + g.spaced }

func (g gap) butTrailingEmpty() int {
	if g.last {
		return g.lastSpaced
	}
	return g.breaks
}

func (g gap) butLastNewline() int {
	if g.last && g.breaks > 0 && g.tail == 0 {
		return g.breaks - 1
	}
	return g.breaks
}
