package compare

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sandboxd/sandboxd/client/api"
)

func expect(t *testing.T, m *Mismatch, err error, want string) {
	t.Helper()
	if err != nil || (m == nil) != (want == "") || m != nil && !strings.Contains(m.Message, want) {
		t.Errorf("got %+v, %v; want %q", m, err, want)
	}
}

func TestTokensExplainTheFirstDifference(t *testing.T) {
	long := strings.Repeat("é", 100_000)
	for _, c := range []struct{ output, answer, flags, want string }{
		{"YES\r\n1", "yes\n1\n", "", ""},
		{"YES", "yes", "case_sensitive", `expected "yes", got "YES"`},
		{"1\n2 34\n", "1 2 35", "", `line 2, token 2: expected "35", got "34"`},
		{"1\n", "1\n2\n", "", `line 2, token 1: the output ends early: expected "2"`},
		{"1 2", "1", "", "line 1, token 2: extra output"},
		{"\ufeff1\x1b\xff", "1", "", `got "\ufeff1\x1b\xff"`},
		{long + "x" + long, long + "y" + long, "", `got "…` + long[:24] + "x" + long[:38] + `…"`},
		{"1\r\n", "1\n", "space_change_sensitive", "expected a newline, got a carriage return"},
		{"1", "1\n", "space_change_sensitive", "expected a newline, got the end"},
		{"1.0", "1", "", "expected"},
		{"1.0", "1", "float_tolerance 0", ""},
		{"2.5", "2", "float_tolerance 0.1", "off by 0.5 (0.1 allowed), a relative error of 0.25"},
		{"1.01 0.99 -1.01 101e-2", "1.00 1 -1 1", "float_absolute_tolerance 0.01", ""},
		{"1.01 -20.2 0.000303", "1 -20 0.0003", "float_relative_tolerance 0.01", ""},
		{"1000000000.000001 0.300001", "1000000000 0.3", "float_absolute_tolerance 1e-6", ""},
		{"1.01" + strings.Repeat("0", 1000), "1", "float_absolute_tolerance 0.01", ""},
		{"1.01e999", "1e999", "float_relative_tolerance 0.01", ""},
		{"1.0100001", "1", "float_absolute_tolerance 0.01", "off by 0.0100001 (0.01 allowed)"},
		{"202.00008", "200", "float_relative_tolerance 0.01", "off by 2, a relative error of 0.0100004 (0.01 allowed)"},
		{"1.12341", "1", "float_absolute_tolerance 0.1234", "off by 0.12341 (0.1234 allowed)"},
		{"1.01" + strings.Repeat("0", 97) + "1", "1", "float_absolute_tolerance 0.01", "off by 0.01 + 1e-100 (0.01 allowed)"},
		{"1000000000000000.25", "1e15", "float_absolute_tolerance 0.1", "off by 0.25 (0.1 allowed)"},
		{"1e-9", "0", "float_relative_tolerance 0.5", "off by 1e-09"},
		{"-0", "1", "float_tolerance 0", "off by 1 (0 allowed)"},
		{"nan", "1", "float_tolerance 9", "not a decimal number"},
		{"0x1p0", "1", "float_tolerance 9", "not a decimal number"},
		{"INF", "inf", "float_tolerance 9", ""},
		{"1e999", "1", "float_tolerance 9", "expected"},
		{"1", "1e999", "float_tolerance 0.1", "expected"},
		{"2e999", "1e999", "float_absolute_tolerance 9", "expected"},
		{"10.01e998", "1e999", "float_tolerance 0.1", ""},
		{"1e99999999999999999998", "1e99999999999999999999", "float_tolerance 0.1", "expected"},
		{"1e-999", "0", "float_tolerance 0.1", ""},
	} {
		options, err := ParseFlags(api.TokenOptions{}, strings.Fields(c.flags))
		if err != nil {
			t.Fatal(err)
		}
		m, err := Tokens(strings.NewReader(c.output), strings.NewReader(c.answer), options)
		expect(t, m, err, c.want)
	}
}

func TestExactNamesInvisibleDifferences(t *testing.T) {
	for _, c := range [][3]string{
		{"a\n", "a\n", ""},
		{"a\r\nb\r\n", "a\nb\n", "only difference is in line endings"},
		{"a \nb\n", "a\nb\n", "only difference is in trailing spaces"},
		{"a", "a\n", "only difference is in newlines at the end"},
		{"a b", "a b c", "ends early"},
		{"x\na b\n", "x\na c\n", `line 2, token 2: expected "a c", got "a b"`},
	} {
		m, err := Exact(strings.NewReader(c[0]), strings.NewReader(c[1]))
		expect(t, m, err, c[2])
	}
	if m, _ := Exact(strings.NewReader("a\r\nb"), strings.NewReader("a\nc")); m == nil || strings.Contains(m.Message, "only") {
		t.Errorf("a later difference was overlooked: %+v", m)
	}
}

func TestReadErrorIsNeverAVerdict(t *testing.T) {
	broken := errors.New("broken")
	tokens := func(a, b io.Reader) (*Mismatch, error) { return Tokens(a, b, api.TokenOptions{}) }
	for _, compare := range []func(a, b io.Reader) (*Mismatch, error){tokens, Exact} {
		for i := range 8 {
			sides := [2]io.Reader{strings.NewReader("1 2"), strings.NewReader("1 2")}
			sides[i%2] = io.MultiReader(strings.NewReader("1 2"[:i/2]), iotest.ErrReader(broken))
			if m, err := compare(sides[0], sides[1]); m != nil || !errors.Is(err, broken) {
				t.Errorf("case %d: got %+v, %v", i, m, err)
			}
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, flags := range []string{"loose", "float_tolerance", "float_tolerance -1", "float_tolerance nan", "float_tolerance 1e999",
		"float_tolerance 1 float_absolute_tolerance 1", "float_relative_tolerance 1 float_relative_tolerance 1"} {
		if _, err := ParseFlags(api.TokenOptions{}, strings.Fields(flags)); err == nil {
			t.Errorf("%q was accepted", flags)
		}
	}
	if CheckOptions(api.TokenOptions{FloatRelativeTolerance: new(math.NaN())}) == nil {
		t.Error("NaN was accepted")
	}
}

func TestHugeNumberNeedsNoMemory(t *testing.T) {
	zeros := strings.Repeat("0", 8<<20)
	output, answer := strings.NewReader(zeros+"1."+zeros+"1"), strings.NewReader(zeros+"0.99999")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m, err := Tokens(output, answer, api.TokenOptions{FloatAbsoluteTolerance: new(0.001)})
	runtime.ReadMemStats(&after)
	expect(t, m, err, "")
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

// BenchmarkTokens counts the bytes of the output alone.
func BenchmarkTokens(b *testing.B) {
	lines := func(line func(*rand.Rand) string) string {
		var text strings.Builder
		r := rand.New(rand.NewPCG(1, 1))
		for range 500_000 {
			text.WriteString(line(r) + "\n")
		}
		return text.String()
	}
	floats := func(format byte, digits int) string {
		return lines(func(r *rand.Rand) string { return strconv.FormatFloat(float64(r.IntN(1e9))/7e5, format, digits, 64) })
	}
	numbers := lines(func(r *rand.Rand) string { return strconv.Itoa(r.IntN(1e9)) })
	digits := lines(func(r *rand.Rand) string { return strconv.Itoa(r.IntN(10)) })
	oneLine := strings.ReplaceAll(digits, "\n", " ")
	for _, c := range []struct {
		name, output, answer string
		tolerance            *float64
	}{
		{"identical", numbers, numbers, nil},
		{"crlf", strings.ReplaceAll(numbers, "\n", "\r\n"), numbers, nil},
		{"digits", digits, digits, nil},
		{"digits_one_line", oneLine, oneLine, nil},
		{"digits_crlf", strings.ReplaceAll(digits, "\n", "\r\n"), digits, nil},
		{"digits_respaced", oneLine, digits, nil},
		{"floats_all_different", floats('f', 9), floats('f', 6), new(1e-6)},
		{"floats_all_at_the_tolerance", strings.Repeat("1.01\n", 50_000), strings.Repeat("1.00\n", 50_000), new(0.01)},
		{"tiny", "42\n", "42\n", nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.output)))
			b.ReportAllocs()
			for b.Loop() {
				m, err := Tokens(strings.NewReader(c.output), strings.NewReader(c.answer), api.TokenOptions{FloatAbsoluteTolerance: c.tolerance})
				if m != nil || err != nil {
					b.Fatal(m, err)
				}
			}
		})
	}
}
