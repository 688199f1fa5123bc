package language

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// fakeImage has the executable /opt/v2/bin/x, and these links.
func fakeImage(t *testing.T, links map[string]string) Image {
	dir := fakeHost(t, "opt/v2/bin/x").home
	for name, target := range links {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.Symlink(target, filepath.Join(dir, name)))
	}
	return Image{Digest: "sha256:1", Open: func(name string) (*os.File, error) {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|unix.O_NOFOLLOW, 0)
		if errors.Is(err, unix.ELOOP) {
			return os.OpenFile(filepath.Join(dir, name), unix.O_PATH|unix.O_NOFOLLOW, 0)
		}
		return file, err
	}}
}

func TestLinksInAnImageLeadNowhereElse(t *testing.T) {
	image := fakeImage(t, map[string]string{
		"bin": "usr/bin", "usr/bin/x": "/etc/alternatives/x", "etc/alternatives/x": "../../../../opt/v2/bin/x",
		"usr/bin/absolute": "/bin/sh", "usr/bin/relative": strings.Repeat("../", 20) + "bin/sh",
		"usr/bin/loop": "loop", "top": "/",
	})
	for candidate, found := range map[string]bool{
		"x": true, "/bin/x": true, "/top/opt/v*/bin/x": true,
		"sh": false, "absolute": false, "relative": false, "loop": false, "/top/bin/s?": false, "/../../bin/sh": false, "/": false,
	} {
		l := image.Adopt(&Language{Definition: Definition{Tools: map[string][]string{"x": {candidate}}}})
		if found != (l.Missing == "") || found && l.tools["x"].home != "/opt/v2" || len(l.mounts) > 0 {
			t.Errorf("%s: %+v, mounts %q, reason %q", candidate, l.tools, l.mounts, l.Missing)
		}
	}
}

func TestAnImageCannotReadTheHostsFilesAsDefinitions(t *testing.T) {
	for _, links := range []map[string]string{
		{"etc/sandboxd/languages.d/x.toml": "/etc/passwd"},
		{"etc/sandboxd/languages.d": "languages.d"},
	} {
		image := fakeImage(t, links)
		_, err := image.Load()
		if err == nil || !strings.Contains(err.Error(), "resolve") || strings.Contains(err.Error(), os.TempDir()) {
			t.Errorf("%v: got %v", links, err)
		}
	}
}

func TestAnImageSaysWhichLanguagesItOffersAndWhereItsToolsAre(t *testing.T) {
	load := func(settings string) (*Catalog, error) {
		image := fakeImage(t, map[string]string{"usr/bin/python3": "/opt/v2/bin/x", "usr/bin/perl": "/opt/v2/bin/x", "usr/bin/sh": "/opt/v2/bin/x", "opt/v2/bin/python3": "x"})
		top, err := image.Open(".")
		must(t, err)
		must(t, errors.Join(top.Close(), os.MkdirAll(top.Name()+"/etc/sandboxd", 0o755), os.WriteFile(top.Name()+imageSettingsFile, []byte(settings), 0o644)))
		return image.Load()
	}
	c, err := load("languages = ['py']\ntool_dirs = ['/opt/v2/bin']")
	must(t, err)
	python, perl, script := c.byName["python"], c.byName["perl"], c.byName["script"]
	if python.tools["python"].path != "/opt/v2/bin/python3" || !strings.Contains(perl.Missing, "does not offer") || script.Missing != "" {
		t.Errorf("python is %v; perl: %q; script: %q", python.tools, perl.Missing, script.Missing)
	}
	for _, bad := range []string{"tool_dirs = ['bin']", "tool_dirs = ['/*']", "other = 1"} {
		if _, err := load(bad); err == nil || !strings.Contains(err.Error(), imageSettingsFile+":1") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
