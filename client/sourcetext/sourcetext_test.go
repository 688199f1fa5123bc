package sourcetext

import (
	"bytes"
	"strings"
	"testing"
)

func samples() map[string]string {
	return map[string]string{
		"": "", "\ufeff": "", "\xff\xfe": "", "a": "a\n", "\ufeffé\r\n\r\nb": "é\n\nb\n", "a\rb\r": "a\nb\n", "a\nb\r\n": "a\nb\n",
		"'\r'\n": "'\r'\n", "a \n\n": "a \n\n", "\ufeff'\x1b[0m'\r\n": "'\x1b[0m'\n",
		"\xff\xfea\x00\r\x00\n\x00": "a\n", "\xfe\xff\x00a\x4e\x2d\xd8\x3d\xde\x00": "a中😀\n",
		"\xff\xfe\x00\x00a\x00\x00\x00": "a\n", "\x00\x00\xfe\xff\x00\x00\x00a": "a\n",
		"\xff\xfe" + strings.Repeat("\x2d\x4e", 5000): strings.Repeat("中", 5000) + "\n",
		// GBK and Latin-1.
		"// \xd6\xd0\r\na": "// \xd6\xd0\na\n", "\ufeff// caf\xe9\n": "// caf\xe9\n",
	}
}

func TestSourcesGetOneForm(t *testing.T) {
	for in, want := range samples() {
		if got := Clean([]byte(in)); string(got) != want {
			t.Errorf("Clean(%.40q) = %.40q, want %.40q", in, got, want)
		}
	}
}

func TestBinaryFilesAreUntouched(t *testing.T) {
	for _, in := range []string{"PK\x03\x04\x14\x00\r\n", "exit\r\n\x1f\x8b\x08\x00", "\ufeff\x00\r\n", "\xff\xfea\x00\x00\x00"} {
		if got := Clean([]byte(in)); string(got) != in {
			t.Errorf("Clean(%q) = %q", in, got)
		}
	}
}

func FuzzCleanKeepsItsInputAndItsBound(f *testing.F) {
	for in := range samples() {
		f.Add([]byte(in))
	}
	f.Fuzz(func(t *testing.T, in []byte) {
		whole := append(bytes.Clone(in), 'x')
		out := Clean(whole[:len(in)])
		if string(whole) != string(in)+"x" || int64(len(out)) > MaxSize(int64(len(in))) {
			t.Errorf("Clean(%q) = %q, and left %q", in, out, whole)
		}
	})
}
