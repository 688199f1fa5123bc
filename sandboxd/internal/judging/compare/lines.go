package compare

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/sandboxd/sandboxd/client/api"
)

// Lines compares as CMS, DMOJ, Hydro or Judge0 does. It returns the first difference, or nil if there is none.
func Lines(output, answer io.Reader, mode api.LineMode, options api.TokenOptions) (*Mismatch, error) {
	if err := CheckLines(mode, options); err != nil {
		return nil, err
	}
	p := open(output, answer)
	return p.finish(p.lines(mode, options))
}

// CheckLines refuses an unknown mode, and options that the mode does not take.
func CheckLines(mode api.LineMode, options api.TokenOptions) error {
	_, known := ruleOf(mode)
	switch tolerant := toleranceOf(options).set(); {
	case !known:
		return fmt.Errorf("unknown mode %.80q", mode)
	case options.CaseSensitive || options.SpaceChangeSensitive:
		return errors.New("the case and space options are for the kind tokens")
	case tolerant != (mode == api.LinesDMOJFloats):
		return fmt.Errorf("the mode %s needs a tolerance, and the other modes take none", api.LinesDMOJFloats)
	}
	return CheckOptions(options)
}

// lineRule says what matters about the white space between two tokens.
type lineRule struct {
	// space has the bytes that may trail a line. With crBreaks, a carriage return ends one.
	space    string
	crBreaks bool
	// keepsSpace compares the white space before a token byte for byte.
	keepsSpace bool
	// lines counts the lines of a gap that matter.
	lines func(gap) int
	// whole, if set, is a comparison that does not end at the first difference.
	whole func(*pair) *Mismatch
}

func ruleOf(mode api.LineMode) (rule lineRule, known bool) {
	const white = " \t\n\v\f\r"
	switch mode {
	case "":
		return lineRule{space: white, lines: gap.butTrailingBlank}, true
	case api.LinesDMOJ:
		return lineRule{space: white, crBreaks: true, lines: gap.butBlank}, true
	case api.LinesDMOJFloats:
		return lineRule{space: white, crBreaks: true, lines: gap.butEmpty}, true
	case api.LinesDMOJRstripped:
		return lineRule{space: white, crBreaks: true, keepsSpace: true, lines: gap.all}, true
	case api.LinesDMOJRstrippedFiltered:
		return lineRule{space: white, crBreaks: true, keepsSpace: true, lines: gap.butEmpty}, true
	case api.LinesHydro:
		return lineRule{space: " \t\n\r", keepsSpace: true, lines: gap.butTrailingEmpty}, true
	case api.LinesHydroStrict:
		return lineRule{space: "\n\r", keepsSpace: true, lines: gap.butLastNewline}, true
	case api.LinesJudge0:
		return lineRule{space: white + "\x00", keepsSpace: true, lines: gap.butTrailingBlank}, true
	case api.LinesDMOJLinecount:
		return lineRule{whole: (*pair).countLines}, true
	case api.LinesDMOJSorted:
		return lineRule{whole: func(p *pair) *Mismatch { return p.unordered("lines", (*digester).lineOfTokens) }}, true
	case api.LinesDMOJUnordered:
		return lineRule{whole: func(p *pair) *Mismatch { return p.unordered("tokens", (*digester).token) }}, true
	case api.LinesDMOJEasy:
		return lineRule{whole: (*pair).sameLetters}, true
	}
	return lineRule{}, false
}

// lineComparer walks both sides in step. Between its moves, both are just after the same token byte.
type lineComparer struct {
	*pair
	lineRule
	tolerance tolerance
	near      nearness
	isSpace   [256]bool
}

func (p *pair) lines(mode api.LineMode, options api.TokenOptions) *Mismatch {
	rule, _ := ruleOf(mode)
	if rule.whole != nil {
		return rule.whole(p)
	}
	c := lineComparer{pair: p, lineRule: rule, tolerance: toleranceOf(options), near: toleranceOf(options).dmojNearness()}
	for _, b := range []byte(rule.space) {
		c.isSpace[b] = true
	}
	p.out.tracksNumber, p.ans.tracksNumber = c.tolerance.set(), c.tolerance.set()
	// The first gap takes in the newline that opens line 1.
	p.out.pos, p.ans.pos = 0, 0
	return c.run()
}

func (c *lineComparer) run() *Mismatch {
	for {
		c.skim()
		got, want := c.out.peek(), c.ans.peek()
		if c.endsToken(got) && c.endsToken(want) {
			if m, ended := c.gaps(); m != nil || ended {
				return m
			}
			got, want = c.out.peek(), c.ans.peek()
		}
		if got == want {
			c.out.pos++
			c.ans.pos++
		} else if m := c.differingTokens(); m != nil {
			return m
		}
	}
}

func (c *lineComparer) endsToken(b int) bool { return b == eof || c.isSpace[b] }

// skim passes what is equal without reading, but leaves a gap whole.
func (c *lineComparer) skim() {
	out, ans, n := c.out.buf[c.out.pos:], c.ans.buf[c.ans.pos:], 0
	for same := 8; same == 8 && n+8 <= min(len(out), len(ans)); n += same {
		same = sameBytes(out[n:], ans[n:])
	}
	for n > 0 && c.isSpace[out[n-1]] {
		n--
	}
	c.out.pos += n
	c.ans.pos += n
}

// gaps compares the white space that both sides have come to.
func (c *lineComparer) gaps() (m *Mismatch, ended bool) {
	got, want := c.readGap(&c.out), c.readGap(&c.ans)
	var what string
	switch extra := c.lineRule.lines(got) - c.lineRule.lines(want); {
	case got.last != want.last:
		return c.endMismatch(), false
	case extra > 0 && got.last:
		what = "too many line breaks at the end"
	case extra < 0 && got.last:
		what = "too few line breaks at the end"
	case extra > 0:
		what = "too many line breaks"
	case extra < 0:
		what = "too few line breaks"
	case c.keepsSpace && !got.last && got.tail != want.tail:
		what = "the white space differs"
	default:
		return nil, got.last
	}
	if m = c.endMismatch(); !got.last {
		what += ` before "` + m.Got + `"`
	}
	m.explain(what)
	return m, false
}

// differingTokens moves past two tokens that DMOJ takes for the same number.
func (c *lineComparer) differingTokens() *Mismatch {
	if c.keepsSpace {
		return c.mismatch(c.out.lineExcerpt(), c.ans.lineExcerpt())
	}
	if !c.tolerance.set() {
		return c.tokenMismatch()
	}
	if c.skipNear(&c.near, false) {
		return nil
	}
	got, gotEnd, gotOK := c.out.shortNumber()
	want, wantEnd, wantOK := c.ans.shortNumber()
	if gotOK && wantOK && c.tolerance.dmojAllows(got, want) {
		c.out.pos, c.ans.pos = gotEnd, wantEnd
		return nil
	}
	gotText, wantText := c.out.around(isSpace), c.ans.around(isSpace)
	gotNumber, wantNumber := c.out.readNumber(), c.ans.readNumber()
	if gotNumber.valid() && wantNumber.valid() && c.tolerance.dmojAllows(parseFloat(gotNumber.text(0)), parseFloat(wantNumber.text(0))) {
		return nil
	}
	return c.mismatch(gotText.String(), wantText.String())
}

// dmojAllows rounds as DMOJ's floats checker does, which decides a number right at the tolerance.
func (t tolerance) dmojAllows(got, want float64) bool {
	switch {
	case t.absolute == nil:
		low, high := want*(1-*t.relative), want*(1+*t.relative)
		return min(low, high) <= got && got <= max(low, high)
	case math.Abs(got-want) <= *t.absolute:
		return true
	}
	return t.relative != nil && math.Abs(want) >= *t.relative && math.Abs(1-got/want) <= *t.relative
}
