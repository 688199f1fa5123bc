package term

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func TestEscapeShowsWhatATerminalWouldObey(t *testing.T) {
	for text, want := range map[string]string{
		"plain é 世界": "plain é 世界", "\x1b[2J": `\x1b[2J`, "a\r\nb\t": `a\r\nb\t`,
		"\u009b1m": `\u009b1m`, "\x9b\xff": `\x9b\xff`, "\u202eabc\x7f": `\u202eabc\u007f`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
	if got, want := EscapeLines("a\tb\r\n"), "a\tb\\r\n"; got != want {
		t.Errorf("EscapeLines gave %q, want %q", got, want)
	}
}

func TestNoControlCharacterSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := Escape(string(rapid.SliceOf(rapid.Byte()).Draw(t, "text")))
		if !utf8.ValidString(got) || strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestCharactersSplitAcrossReadsStayWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		var got strings.Builder
		if err := copyEscaped(&got, iotest.OneByteReader(strings.NewReader(text))); err != nil || got.String() != EscapeLines(text) {
			t.Fatalf("got %q, %v; want %q", got.String(), err, EscapeLines(text))
		}
	})
}

func TestEscapedJSONMeansTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		data, _ := json.Marshal(text)
		var got string
		if err := json.Unmarshal([]byte(EscapeLines(string(data))), &got); err != nil || got != text {
			t.Fatalf("%q became %q, %v", text, got, err)
		}
	})
}

func TestColourIsOnlyForTerminalsThatWantIt(t *testing.T) {
	tty, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = tty.Close() }()
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	if got := StyleFor(tty).Good("ok"); got != "\x1b[32mok\x1b[0m" {
		t.Errorf("a terminal got %q", got)
	}
	if got := StyleFor(new(strings.Builder)).Good("ok"); got != "ok" {
		t.Errorf("a buffer got %q", got)
	}
	t.Setenv("NO_COLOR", "1")
	if got := StyleFor(tty).Good("ok"); got != "ok" {
		t.Errorf("under NO_COLOR a terminal got %q", got)
	}
}
