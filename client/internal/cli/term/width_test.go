package term

import (
	"strings"
	"testing"
)

func TestWidthCountsColumnsNotBytes(t *testing.T) {
	for text, want := range map[string]int{"abc": 3, "тест": 4, "样例1": 5, "e\u0301": 1, Style{Colour: true}.Bad("mm"): 2} {
		if got := Width(text); got != want {
			t.Errorf("%q fills %d columns, want %d", text, got, want)
		}
	}
}

func TestShortenedTextFitsAndKeepsBothEnds(t *testing.T) {
	for _, text := range []string{"a/long/name/of/a/test/9", "a样例样例e\u0301样例样例9"} {
		for columns := range 30 {
			got := Shorten(text, columns)
			whole := Width(text) <= columns
			if Width(got) > columns || whole != (got == text) || (columns >= 5 && (got[0] != 'a' || !strings.HasSuffix(got, "9"))) {
				t.Errorf("%q in %d columns: %q", text, columns, got)
			}
		}
	}
}

func TestProgressStaysOutOfFiles(t *testing.T) {
	var out strings.Builder
	live := NewLive(&out)
	live.Show("compiling")
	live.Clear()
	if out.Len() > 0 {
		t.Errorf("wrote %q", out.String())
	}
}
