package compare

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sandboxd/sandboxd/client/api"
)

func FuzzExactAgreesWithEquality(f *testing.F) {
	f.Add("0123456789\n", "0123456789\n")
	f.Add("a \r\nb", "a\nb\n")
	f.Add("", "\xff")
	f.Fuzz(func(t *testing.T, output, answer string) {
		m, err := Exact(iotest.HalfReader(strings.NewReader(output)), strings.NewReader(answer))
		if err != nil || (m == nil) != (output == answer) {
			t.Errorf("got %+v, %v", m, err)
		}
	})
}

func FuzzFlagsGiveUsableOptions(f *testing.F) {
	for _, seed := range []string{"case_sensitive float_tolerance 1e-6", "float_relative_tolerance", "float_absolute_tolerance -0 float_relative_tolerance 1e999"} {
		f.Add(seed, "1.5 x")
	}
	f.Fuzz(func(t *testing.T, flags, text string) {
		options, err := ParseFlags(api.TokenOptions{}, strings.Fields(flags))
		if err != nil {
			return
		}
		if m, err := Tokens(strings.NewReader(text), strings.NewReader(text), options); m != nil || err != nil {
			t.Errorf("the text differs from itself: %+v, %v", m, err)
		}
	})
}
