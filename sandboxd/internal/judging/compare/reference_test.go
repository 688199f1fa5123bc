package compare

import (
	"flag"
	"fmt"
	"io"
	"math"
	"math/big"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

var (
	tokenPattern = regexp.MustCompile(`[^ \t\n\v\f\r]+`)
	floatPattern = regexp.MustCompile(`^[+-]?(\d*\.\d+|\d+\.|\d+)([eE][+-]?\d+)?$`)
)

// naive is the specification, in memory. It returns the index of the first wrong
// token or -1, whether the whitespace is right, and false if a number overflows.
func naive(output, answer string, o api.TokenOptions) (wrong int, spaced, known bool) {
	got, want := tokenPattern.FindAllString(output, -1), tokenPattern.FindAllString(answer, -1)
	spaced = !o.SpaceChangeSensitive || tokenPattern.ReplaceAllString(output, "x") == tokenPattern.ReplaceAllString(answer, "x")
	abs, rel := o.FloatAbsoluteTolerance, o.FloatRelativeTolerance
	for i := range min(len(got), len(want)) {
		ok := got[i] == want[i] || !o.CaseSensitive && lower(got[i]) == lower(want[i])
		if !ok && (abs != nil || rel != nil) && floatPattern.MatchString(got[i]) && floatPattern.MatchString(want[i]) {
			s, errS := strconv.ParseFloat(got[i], 64)
			a, errA := strconv.ParseFloat(want[i], 64)
			if errS != nil || errA != nil {
				return 0, false, false
			}
			ok = abs != nil && math.Abs(s-a) <= *abs || rel != nil && math.Abs(s-a) <= *rel*math.Abs(a) ||
				exactlyWithin(got[i], want[i], o)
		}
		if !ok {
			return i, spaced, true
		}
	}
	if len(got) != len(want) {
		return min(len(got), len(want)), spaced, true
	}
	return -1, spaced, true
}

func rational(text string) *big.Rat {
	// Too small for a float64, and perhaps for a Rat.
	if value, _ := strconv.ParseFloat(text, 64); value == 0 {
		return new(big.Rat)
	}
	value, _ := new(big.Rat).SetString(text)
	return value
}

func exactlyWithin(got, want string, o api.TokenOptions) bool {
	off, size := rational(got), rational(want)
	off.Abs(off.Sub(off, size))
	abs, rel := o.FloatAbsoluteTolerance, o.FloatRelativeTolerance
	return abs != nil && off.Cmp(rational(fmt.Sprint(*abs))) <= 0 ||
		rel != nil && off.Cmp(size.Mul(size.Abs(size), rational(fmt.Sprint(*rel)))) <= 0
}

func lower(s string) string {
	b := []byte(s)
	for i, c := range b {
		if c >= 'A' && c <= 'Z' {
			b[i] += 'a' - 'A'
		}
	}
	return string(b)
}

// chunks gives at most size bytes a read, and the last together with io.EOF.
type chunks struct {
	rest string
	size int
}

func (c *chunks) Read(b []byte) (int, error) {
	n := copy(b[:min(len(b), c.size)], c.rest)
	if c.rest = c.rest[n:]; c.rest == "" {
		return n, io.EOF
	}
	return n, nil
}

// check shrinks the windows, so that short texts slide through them.
func check(t rapid.TB, output, answer string, mode, chunk uint8) {
	o := api.TokenOptions{CaseSensitive: mode&1 != 0, SpaceChangeSensitive: mode&2 != 0}
	if mode&4 != 0 {
		o.FloatAbsoluteTolerance = new(0.01)
	}
	if mode&8 != 0 {
		o.FloatRelativeTolerance = new(0.01)
	}
	p := &pair{}
	p.out.buf, p.ans.buf = make([]byte, 0, 2*margin+int(mode)), make([]byte, 0, 2*margin+int(chunk))
	p.out.reset(&chunks{output, int(chunk) + 1})
	p.ans.reset(&chunks{answer, int(chunk)*7%256 + 1})
	p.out.tracksPlace = true
	small := p.tokens(o)
	m, err := Tokens(strings.NewReader(output), strings.NewReader(answer), o)
	if err != nil || (m == nil) != (small == nil) || m != nil && *m != *small {
		t.Fatalf("whole: %+v, %v; in chunks: %+v", m, err, small)
	}
	if m != nil && (!utf8.ValidString(m.Message) || len(m.Message) > 1000) {
		t.Fatalf("bad message %q", m.Message)
	}
	wrong, spaced, known := naive(output, answer, o)
	if known && (m == nil) != (wrong < 0 && spaced) {
		t.Fatalf("got %+v; want wrong token %d, whitespace right %v", m, wrong, spaced)
	}
	if known && wrong >= 0 && !o.SpaceChangeSensitive {
		before := output
		if spans := tokenPattern.FindAllStringIndex(output, -1); wrong < len(spans) {
			before = output[:spans[wrong][0]]
		}
		lines := strings.Split(before, "\n")
		if token := len(tokenPattern.FindAllString(lines[len(lines)-1], -1)) + 1; m.Line != len(lines) || m.Token != token {
			t.Fatalf("got %+v; want line %d, token %d", m, len(lines), token)
		}
	}
	m, err = Exact(&chunks{output, int(chunk) + 1}, strings.NewReader(answer))
	if err != nil || (m == nil) != (output == answer) {
		t.Fatalf("Exact: %+v, %v", m, err)
	}
}

func TestAgreesWithNaiveReference(t *testing.T) {
	zeros := strings.Repeat("0", 300)
	alike := [][]string{
		{"1", "1.0", "+1.", "1.001", "1.01", "0.99", "1.0101", ".1e1", "10E-1", zeros + "1", zeros + "1.001", "1." + zeros + "7", "1" + zeros + "e-300"},
		{"0", "-0", "0.005", "0e9"}, {"yes", "YES", "Yes"}, {"é", "É", "\xff", "@", "`", "\x00"},
		{"nan", "NaN", "1e", ".", "0x1", "1_0"}, {zeros + "a", zeros + "A"}, {"7"},
	}
	blanks := rapid.SampledFrom([]string{" ", "\n", "\r\n", "\t\v\f", "", strings.Repeat(" \n", 150)})
	rapid.Check(t, func(t *rapid.T) {
		var output, answer string
		for range rapid.IntRange(0, 12).Draw(t, "tokens") {
			group := rapid.SampledFrom(rapid.SampledFrom(alike).Draw(t, "group"))
			token, blank := group.Draw(t, "token"), blanks.Draw(t, "blank")
			answer += token + blank
			if rapid.Bool().Draw(t, "other token") {
				token = group.Draw(t, "token")
			}
			if rapid.IntRange(0, 3).Draw(t, "other blank") == 3 {
				blank = blanks.Draw(t, "blank")
			}
			output += token + blank
		}
		output += rapid.SampledFrom([]string{"", "", "\n", " x"}).Draw(t, "tail")
		mode, chunk := rapid.Uint8().Draw(t, "mode"), rapid.Uint8().Draw(t, "chunk")
		check(t, output, answer, mode, chunk)
		check(t, answer, output, mode, chunk)
	})
}

// The numbers are built from integers, so what is right is known without any parsing.
func TestTheToleranceItselfPassesAndOneStepMoreIsExplained(t *testing.T) {
	shown := regexp.MustCompile(`(\S+) \((\S+) allowed\)`)
	rapid.Check(t, func(t *rapid.T) {
		want, allowed := rapid.Int64Range(1, 1e6).Draw(t, "answer"), rapid.Int64Range(1, 9999).Draw(t, "tolerance")
		exponent, sign := rapid.IntRange(-30, 30).Draw(t, "exponent"), rapid.SampledFrom([]string{"", "-"}).Draw(t, "sign")
		flags, off := []string{flagAbsolute, fmt.Sprintf("%de%d", allowed, exponent)}, allowed
		if rapid.Bool().Draw(t, "relative") {
			flags, off, want = []string{flagRelative, fmt.Sprintf("%de-6", allowed)}, want*allowed, want*1e6
		}
		options, err := ParseFlags(api.TokenOptions{}, flags)
		if err != nil {
			t.Fatal(err)
		}
		compare := func(off int64) *Mismatch {
			spell := func(n int64) io.Reader { return strings.NewReader(fmt.Sprintf("%s%de%d", sign, n, exponent)) }
			m, err := Tokens(spell(want+off), spell(want), options)
			if err != nil {
				t.Fatal(err)
			}
			return m
		}
		if m := compare(off); m != nil {
			t.Fatalf("at the tolerance: %s", m.Message)
		}
		if m := compare(-min(off, want)); m != nil {
			t.Fatalf("below the answer: %s", m.Message)
		}
		m := compare(off + 1)
		if m == nil {
			t.Fatal("a step past the tolerance was accepted")
		}
		if match := shown.FindStringSubmatch(m.Message); match == nil || rational(match[1]).Cmp(rational(match[2])) <= 0 {
			t.Fatalf("the error is not seen to be too large: %s", m.Message)
		}
	})
}

func FuzzTokens(f *testing.F) {
	f.Add("1 2\r\n3", "1 2\n3\n", uint8(0), uint8(0))
	f.Add("1.001 -.5e1 nan", "1 -5 NAN", uint8(12), uint8(3))
	f.Add("a  b\xff", "A b", uint8(2), uint8(200))
	f.Add("1e999 1e", "10e998 1", uint8(8), uint8(9))
	f.Fuzz(func(t *testing.T, output, answer string, mode, chunk uint8) { check(t, output, answer, mode, chunk) })
}
