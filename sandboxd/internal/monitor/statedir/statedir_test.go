package statedir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

const user = 70000

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, names ...string) {
	for _, name := range names {
		path := filepath.Join(dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)))
	}
}

func share(dir string) error {
	opened, err := Share(dir, State(), user)
	_ = opened.Close()
	return err
}

func wantOwners(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	for name, want := range want {
		var s unix.Stat_t
		must(t, unix.Lstat(filepath.Join(dir, name), &s))
		if got := fmt.Sprintf("%d:%d %o", s.Uid, s.Gid, s.Mode&0o7777); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestOthersKeepTheirEntriesAndTheirAccess(t *testing.T) {
	dir := t.TempDir()
	must(t, os.Chmod(dir, 0o755))
	write(t, dir, "dpkg/status", "cache/apt/index", "cache/builds/key", "files/synced/a", "images/trees/abc/f")
	must(t, share(dir))
	wantOwners(t, dir, map[string]string{
		".": "0:70000 1775", "dpkg/status": "0:0 600", "cache": "0:70000 1770", "cache/apt": "0:0 700",
		"cache/builds/key": "70000:70000 600", "files/synced/a": "70000:70000 600", "images/trees/abc/f": "0:0 600",
	})
}

func TestWhatAServerLeftCannotLeadRootElsewhere(t *testing.T) {
	dir, host := t.TempDir(), t.TempDir()
	write(t, host, "shadow")
	must(t, share(dir))
	must(t, errors.Join(os.Link(host+"/shadow", dir+"/records.db"), os.Mkdir(dir+"/scratch", 0o700), os.Symlink(host, dir+"/scratch/link")))
	must(t, share(dir))
	must(t, os.Symlink(host, dir+"/cache"))
	if err := share(dir); err == nil || !strings.Contains(err.Error(), "cache is a symbolic link") {
		t.Errorf("got %v", err)
	}
	wantOwners(t, host, map[string]string{"shadow": "0:0 600"})
}

func TestAStoreThatAnotherUserCouldChangeIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.Mkdir(dir+"/files", 0o700), os.Chown(dir+"/files", 1000, 1000)))
	if err := share(dir); err == nil || !strings.Contains(err.Error(), "belongs to UID 1000") {
		t.Errorf("got %v", err)
	}
}
