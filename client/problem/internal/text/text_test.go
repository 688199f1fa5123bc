package text

import (
	"bytes"
	"errors"
	"strings"
	"testing"
)

func samples() map[string]string {
	return map[string]string{
		"": "", "\xef\xbb\xbf": "", "1": "1\n", "1\r\n\r\n": "1\n\n", "1\r2\r": "1\n2\n", "1\n2\r\n3": "1\n2\n3\n",
		"a\rb\n": "a\rb\n", "1 \n": "1 \n", "\xef\xbb\xbfé": "é\n", "\xfe\xff\x001\x00\r\x00\n": "1\n",
		"\xff\xfe\xe9\x00": "é\n", "\xff\xfe\x00\x001\x00\x00\x00": "1\n", "caf\xe9\r\n": "caf\xe9\n",
		strings.Repeat("12\r\n", 5000): strings.Repeat("12\n", 5000),
	}
}

func TestTextGetsOneForm(t *testing.T) {
	for in, want := range samples() {
		if got, err := Clean([]byte(in)); err != nil || string(got) != want {
			t.Errorf("Clean(%.40q) = %.40q, %v", in, got, err)
		}
	}
}

func TestBinaryDataIsUntouched(t *testing.T) {
	for _, in := range []string{
		"\x89PNG\r\n\x1a\n", "\xef\xbb\xbf\x00\r\n", "\xff\xfe\x01\x00\n\x00", "\xff\xfe1\x00\n", "\x80\x90", "\x80\r\n\n",
		"\n\x00\x00\x00", strings.Repeat("1\r\n", 5000) + "\x00",
	} {
		if got, err := Clean([]byte(in)); err != nil || string(got) != in {
			t.Errorf("Clean(%.40q) = %.40q, %v", in, got, err)
		}
	}
}

func TestUnmarkedUTF16IsRefused(t *testing.T) {
	for _, in := range []string{"1\x00\n\x00", "\x001\x00\n"} {
		if _, err := Clean([]byte(in)); !errors.Is(err, ErrUnmarked) {
			t.Errorf("Clean(%q): %v", in, err)
		}
	}
}

func FuzzCleanChangesOnlyMarksAndLineEnds(f *testing.F) {
	for in := range samples() {
		f.Add([]byte(in))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		out, err := Clean(in)
		if err != nil || bytes.IndexByte(in[:min(len(in), 4)], 0xff) >= 0 { // The marks of UTF-16 and UTF-32 have this byte.
			return
		}
		rest := func(b []byte) string {
			return strings.NewReplacer("\r", "", "\n", "").Replace(string(b))
		}
		if rest(out) != rest(in) && rest(out) != rest(bytes.TrimPrefix(in, []byte("\ufeff"))) {
			t.Errorf("Clean(%q) = %q", in, out)
		}
	})
}
