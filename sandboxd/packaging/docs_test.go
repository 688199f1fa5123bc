package packaging

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^```.*?^```")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN_ -]`)
	pagePath    = regexp.MustCompile(`\bdocs/[\w/-]+\.md\b`)
)

// prose returns a Markdown file without its blocks of code.
func prose(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return fencedCode.ReplaceAllString(string(text), "")
}

// hasAnchor reports whether a heading of the page has this anchor, as GitHub derives it.
func hasAnchor(page, anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	pages := []string{"README.md"}
	for _, file := range filesBelow(t, filepath.Join(checkout, "docs")) {
		if filepath.Ext(file) == ".md" {
			pages = append(pages, filepath.Join("docs", file))
		}
	}
	for _, page := range pages {
		for _, link := range linkTarget.FindAllStringSubmatch(prose(t, filepath.Join(checkout, page)), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			relative, anchor, _ := strings.Cut(link[1], "#")
			target := filepath.Join(checkout, page)
			if relative != "" {
				target = filepath.Join(filepath.Dir(target), relative)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link[1])
			} else if anchor != "" && !hasAnchor(prose(t, target), anchor) {
				t.Errorf("%s links to %s, but that page has no such heading", page, link[1])
			}
		}
	}
}

func TestEveryPageNamedInTheSourceExists(t *testing.T) {
	files := []string{"Makefile"}
	for _, dir := range []string{".ci", "cgroups", "client", "docs", "examples", "isolate", "rootfs", "sandboxd", "seccomp"} {
		for _, file := range filesBelow(t, filepath.Join(checkout, dir)) {
			if !strings.Contains(file, "/node_modules/") {
				files = append(files, filepath.Join(dir, file))
			}
		}
	}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(checkout, file))
		if errors.Is(err, syscall.EISDIR) {
			continue // a link to a folder, which is read under its own name
		}
		must(t, err)
		for _, page := range pagePath.FindAllString(string(text), -1) {
			if _, err := os.Stat(filepath.Join(checkout, page)); err != nil {
				t.Errorf("%s names %s, which does not exist", file, page)
			}
		}
	}
}
