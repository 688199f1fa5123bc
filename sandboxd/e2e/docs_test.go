package e2e_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestEveryTestNamedInTheSecurityPageExists(t *testing.T) {
	harness.HostOnly(t)
	root, err := harness.Checkout()
	harness.Must(t, err)
	declaration, exists := regexp.MustCompile(`(?m)^func (Test\w+)\(`), map[string]bool{}
	harness.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !strings.HasSuffix(path, "_test.go"):
			return nil
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			exists[string(match[1])] = true
		}
		return err
	}))

	page, err := os.ReadFile(filepath.Join(root, "docs", "design", "security.md"))
	harness.Must(t, err)
	named := regexp.MustCompile(`\bTest[A-Z]\w*`).FindAllString(string(page), -1)
	if len(named) == 0 {
		t.Error("the page names no test")
	}
	for _, name := range named {
		if !exists[name] {
			t.Errorf("there is no %s", name)
		}
	}
}
