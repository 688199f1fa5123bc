package compare

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/sandboxd/sandboxd/client/api"
)

const white = " \t\n\v\f\r"

func each(lines []string, f func(string) string) []string {
	for i := range lines {
		lines[i] = f(lines[i])
	}
	return lines
}

func words(line string) string { return strings.Join(tokenPattern.FindAllString(line, -1), " ") }

func trimEnd(set string) func(string) string {
	return func(line string) string { return strings.TrimRight(line, set) }
}

func dropEmpty(lines []string) []string {
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

func dropTrailingEmpty(lines []string) []string {
	for len(lines) > 0 && lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func sorted(items []string) []string { return slices.Sorted(slices.Values(items)) }

// canonical is each mode's specification, in memory: the items that have to be equal.
func canonical(mode api.LineMode, text string) []string {
	lf, both := strings.Split(text, "\n"), strings.Split(strings.ReplaceAll(text, "\r", "\n"), "\n")
	switch mode {
	case api.LinesDMOJ:
		return dropEmpty(each(both, words))
	case api.LinesDMOJFloats:
		return strings.Split(strings.Join(append(each(dropEmpty(both), words), ""), " \n "), " ")
	case api.LinesDMOJRstripped:
		return each(both, trimEnd(white))
	case api.LinesDMOJRstrippedFiltered:
		return each(dropEmpty(both), trimEnd(white))
	case api.LinesDMOJLinecount:
		return each(dropEmpty(both), func(line string) string { return strings.Trim(line, white) })
	case api.LinesDMOJSorted:
		return sorted(each(dropEmpty(both), words))
	case api.LinesDMOJUnordered:
		return sorted(tokenPattern.FindAllString(text, -1))
	case api.LinesDMOJEasy:
		return sorted(strings.Split(strings.ReplaceAll(lower(words(text)), " ", ""), ""))
	case api.LinesHydro:
		return each(dropTrailingEmpty(each(lf, trimEnd("\r"))), trimEnd(" \t\r"))
	case api.LinesJudge0:
		return dropTrailingEmpty(each(lf, trimEnd(white+"\x00")))
	case api.LinesHydroStrict:
		return each(slices.Collect(strings.Lines(text)), trimEnd("\r\n"))
	}
	return dropTrailingEmpty(each(lf, words))
}

func nearly(got, want string) bool {
	g, errG := strconv.ParseFloat(got, 64)
	w, errW := strconv.ParseFloat(want, 64)
	return got == want || errG == nil && errW == nil && math.Abs(g-w) <= 0.01
}

func checkLines(t rapid.TB, mode api.LineMode, output, answer string, chunk uint8) {
	var options api.TokenOptions
	got, want := canonical(mode, output), canonical(mode, answer)
	right := slices.Equal(got, want)
	if mode == api.LinesDMOJFloats {
		options.FloatAbsoluteTolerance, right = new(0.01), slices.EqualFunc(got, want, nearly)
	}
	p := &pair{}
	p.out.buf, p.ans.buf = make([]byte, 0, 2*margin+int(chunk)), make([]byte, 0, 2*margin+1)
	p.out.reset(&chunks{output, int(chunk) + 1})
	p.ans.reset(&chunks{answer, int(chunk)*7%256 + 1})
	p.out.tracksPlace = true
	small := p.lines(mode, options)
	m, err := Lines(strings.NewReader(output), strings.NewReader(answer), mode, options)
	if err != nil || (m == nil) != right || (small == nil) != right || m != nil && *m != *small {
		t.Fatalf("mode %q: whole: %+v, %v; in chunks: %+v; want right %v", mode, m, err, small, right)
	}
	if mode == api.LinesDMOJLinecount && !right {
		equal := 0
		for i := 0; i < len(got) && len(got) <= len(want); i++ {
			if got[i] == want[i] {
				equal++
			}
		}
		if credit := float64(equal) / float64(max(len(want), 1)); m.Credit != credit {
			t.Fatalf("got %+v; want the credit %v", m, credit)
		}
	}
}

func TestLinesAgreeWithNaiveReference(t *testing.T) {
	modes := []api.LineMode{"", api.LinesDMOJ, api.LinesDMOJFloats, api.LinesDMOJRstripped, api.LinesDMOJRstrippedFiltered, api.LinesDMOJLinecount,
		api.LinesDMOJSorted, api.LinesDMOJUnordered, api.LinesDMOJEasy, api.LinesHydro, api.LinesHydroStrict, api.LinesJudge0}
	pieces := rapid.SampledFrom([]string{" ", "\n", "", "\r", "\r\n", "\t", "\v", "\n\n", " \n", "\n \n", "\x00", "1", "1.001", "2", "a", "A",
		"abcdefghijklmnop", strings.Repeat("0", 300), strings.Repeat(" ", 300), strings.Repeat("\n", 300)})
	rapid.Check(t, func(t *rapid.T) {
		answer := rapid.SliceOfN(pieces, 1, 14).Draw(t, "answer")
		output, at := slices.Clone(answer), rapid.IntRange(0, len(answer)-1)
		for range rapid.IntRange(0, 2).Draw(t, "changes") {
			switch i := at.Draw(t, "at"); rapid.IntRange(0, 2).Draw(t, "change") {
			case 0:
				output[i] += pieces.Draw(t, "added")
			case 1:
				output[i] = pieces.Draw(t, "other")
			default:
				j := at.Draw(t, "swapped")
				output[i], output[j] = output[j], output[i]
			}
		}
		a, b, chunk := strings.Join(output, ""), strings.Join(answer, ""), rapid.Uint8().Draw(t, "chunk")
		for _, mode := range modes {
			checkLines(t, mode, a, b, chunk)
			checkLines(t, mode, b, a, chunk)
		}
	})
}

func TestLinesExplainTheDifference(t *testing.T) {
	for _, c := range []struct {
		mode                        api.LineMode
		output, answer, flags, want string
	}{
		{"", " 1\t2 \r\n\n", "1 2", "", ""},
		{"", "1\n2 34", "1\n2 35", "", `line 2, token 2: expected "35", got "34"`},
		{"", "yes", "YES", "", `expected "YES"`},
		{"", "1 2", "1\n2", "", `line 1, token 2: too few line breaks before "2"`},
		{"", "\n1", "1", "", `line 2, token 1: too many line breaks before "1"`},
		{"", "1", "1\n2", "", `the output ends early: expected "2"`},
		{api.LinesHydro, "1  2", "1 2", "", `the white space differs before "2"`},
		{api.LinesDMOJRstripped, "1", "1\n", "", "too few line breaks at the end"},
		{api.LinesDMOJFloats, "1.01", "1.00", "float_tolerance 0.01", `expected "1.00"`},
		{api.LinesDMOJFloats, "1001 0.001", "1000 0", "float_tolerance 0.01", ""},
		{api.LinesDMOJFloats, "-1001", "-1000", "float_relative_tolerance 0.01", ""},
		{api.LinesDMOJFloats, "0.001", "0", "float_relative_tolerance 0.01", "expected"},
		{api.LinesDMOJFloats, "nan", "1", "float_tolerance 0.01", "expected"},
		{api.LinesDMOJSorted, "1\n", "1\n1\n", "", "expected 2 lines, got 1"},
	} {
		options, err := ParseFlags(api.TokenOptions{}, strings.Fields(c.flags))
		if err != nil {
			t.Fatal(err)
		}
		m, err := Lines(strings.NewReader(c.output), strings.NewReader(c.answer), c.mode, options)
		expect(t, m, err, c.want)
	}
}
