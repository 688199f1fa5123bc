package language

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fakeHost makes a home with these executables in it.
func fakeHost(t *testing.T, files ...string) host {
	if os.Geteuid() != 0 {
		t.Fatal("this test needs root: run make test")
	}
	home := t.TempDir()
	for _, name := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(home, name), nil, 0o700))
		must(t, os.Chmod(filepath.Join(home, name), 0o755))
	}
	return host{home: home, top: home}
}

func (h host) located(candidates ...string) *Language {
	l := &Language{Definition: Definition{Tools: map[string][]string{"x": candidates}}, openTool: os.Open}
	h.locate(l)
	return l
}

func TestOnlyTheNewestRealInstallIsMounted(t *testing.T) {
	h := fakeHost(t, ".env/shims/x", ".env/v/3.9/bin/x", ".env/v/3.12/bin/x")
	l := h.located("~/.env/shims/x", "~/.env/v/*/bin/x")
	if want := []string{h.home + "/.env/v/3.12"}; !slices.Equal(l.mounts, want) {
		t.Errorf("got %q (%s), want %q", l.mounts, l.Missing, want)
	}
}

func TestAHomeIsNeverMounted(t *testing.T) {
	for _, name := range []string{"x", "bin/x", ".cargo/bin/x"} {
		h := fakeHost(t, name)
		if l := h.located("~/" + name); !slices.Equal(l.mounts, []string{h.home + "/" + name}) {
			t.Errorf("%s: got %q (%s)", name, l.mounts, l.Missing)
		}
	}
}

func TestAToolThatOthersCanChangeIsRefused(t *testing.T) {
	h := fakeHost(t, "open/bin/x", "theirs/bin/x", "good/bin/x")
	must(t, os.Symlink("../good/bin/x", h.home+"/open/hop"))
	must(t, os.Symlink("open/hop", h.home+"/indirect"))
	must(t, os.Chmod(h.home+"/open", 0o777))
	must(t, os.Chown(h.home+"/theirs/bin/x", 1000, 1000))
	must(t, os.Symlink("theirs/bin/x", h.home+"/link"))
	for _, candidate := range []string{"~/open/bin/x", "~/theirs/bin/x", "~/link", "~/indirect"} {
		if l := h.located(candidate); !strings.Contains(l.Missing, "other than root") || len(l.mounts) > 0 {
			t.Errorf("%s: mounts %q, reason %q", candidate, l.mounts, l.Missing)
		}
	}
}

func TestIdentityFollowsTheBinary(t *testing.T) {
	h := fakeHost(t, "v/bin/x")
	l := h.located("~/v/bin/x")
	before := l.Identity()
	must(t, os.WriteFile(h.home+"/v/bin/x", []byte("upgraded"), 0o755))
	if l.Identity() == before {
		t.Error("the identity did not change")
	}
}
