package notes

import (
	"io"
	"math"
	"slices"
	"strings"
	"testing"
)

func FuzzComplexityIsFiniteAndGrows(f *testing.F) {
	for _, seed := range []string{"O(n log n)", `\mathcal{O}(n\sqrt{n})`, "2^n n²", "n!", "log^2 n", "n/log n", "1/n", "n^9^9^9", "((((", "n α(n)", "0.5^n n!"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reference string) {
		g, err := parseReference(reference)
		if err != nil {
			return
		}
		if sum := g.factorial + g.rate + g.power + g.logs; math.IsNaN(sum) || math.IsInf(sum, 0) || g.compare(growth{}) < 0 {
			t.Errorf("got %+v", g)
		}
		if padded := " " + reference + " "; len(padded) <= maxReferenceBytes {
			if again, err := parseReference(padded); err != nil || again != g {
				t.Errorf("spaces turn %+v into %+v, %v", g, again, err)
			}
		}
	})
}

func FuzzHardcodedNeedsEveryAnswer(f *testing.F) {
	f.Add(`puts(n == 1 ? "48213977" : "90417723");`, "48213977\n", "90417723\n")
	f.Add(`print("Case #1: 7731\n\x41\`, "Case #1: 7731", "\xff 1.5e3")
	f.Fuzz(func(t *testing.T, source, first, second string) {
		noted := func(answers ...string) bool {
			var readers []io.Reader
			for _, answer := range answers {
				readers = append(readers, strings.NewReader(answer))
			}
			return Hardcoded([][]byte{[]byte(source)}, slices.Values(readers)) != nil
		}
		if noted(first) {
			t.Error("one answer was enough")
		}
		if absent := strings.Repeat("73", len(source)+4); noted(first, second, absent) {
			t.Error("an answer that is longer than the source was found in it")
		}
	})
}
