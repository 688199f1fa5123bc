package runner

import (
	"path"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/sandboxd/sandboxd/client/api"
)

func FuzzAcceptedFileNamesStayInTheBox(f *testing.F) {
	for _, seed := range []string{"a/b", "../a", "/a", "a//b", "a/./b", "a\x00", "\x1b[2J/..", "...", strings.Repeat("a/", 40) + "a"} {
		f.Add(seed, "a")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		if err := CheckFiles("files", map[string]api.Source{first: api.Text(""), second: api.Text("")}); err != nil {
			if !strings.HasPrefix(err.Message, "files[") || strings.ContainsFunc(err.Message, unicode.IsControl) {
				t.Errorf("got the refusal %q", err.Message)
			}
			return
		}
		if !filepath.IsLocal(first) || path.Clean(first) != first || first == "." || strings.ContainsRune(first, 0) ||
			len(first) > api.MaxNameBytes || strings.HasPrefix(first, second+"/") {
			t.Errorf("%q was accepted beside %q", first, second)
		}
	})
}
