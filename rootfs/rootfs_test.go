package rootfs

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
)

// hostDir makes a tree outside /tmp, which cannot be listed.
func hostDir(t *testing.T, files ...string) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "rootfs-test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	for _, name := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(name), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func inside(t *testing.T, cfg Config, f func()) {
	t.Helper()
	root, err := New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = root.Close() }()
	enterRoot(t, root, f)
}

func enterRoot(t *testing.T, root *Root, f func()) {
	helper.OnDisposableThread(func() {
		if err := errors.Join(unix.Unshare(unix.CLONE_FS), unix.Setns(int(root.Namespace().Fd()), unix.CLONE_NEWNS)); err != nil {
			t.Error(err)
			return
		}
		f()
	})
}

func TestOnlyListedPathsAreSeenAndNoneCanBeWritten(t *testing.T) {
	dir := hostDir(t, "tools/cc", "tools/state/answer", "tools/config", "real/lib", "a.conf", "secret")
	if err := os.Symlink("real", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	cfg := Config{
		Paths: []string{dir + "/tools", dir + "/tools/cc", dir + "/link", dir + "/*.conf", dir + "/*.none"},
		Hide:  []string{dir + "/tools/state", dir + "/tools/config", dir + "/absent"},
	}
	inside(t, cfg, func() {
		for name, want := range map[string]string{
			"tools/cc": "tools/cc", "link/lib": "real/lib", "a.conf": "a.conf",
			"secret": "", "tools/state/answer": "", "tools/config": "",
		} {
			if got, _ := os.ReadFile(dir + "/" + name); string(got) != want {
				t.Errorf("%s holds %q, want %q", name, got, want)
			}
		}
		for _, path := range []string{"/new", "/etc/passwd", "/dev/new", dir + "/tools/cc", dir + "/a.conf"} {
			if err := os.WriteFile(path, nil, 0o644); !errors.Is(err, unix.EROFS) {
				t.Errorf("write %s: %v", path, err)
			}
		}
		if err := os.WriteFile("/dev/full", []byte("x"), 0); !errors.Is(err, unix.ENOSPC) {
			t.Errorf("write /dev/full: %v", err)
		}
	})
}

func TestACopyOfEtcShowsNoMoreThanAMountWould(t *testing.T) {
	want, err := os.ReadFile("/etc/passwd")
	if err != nil {
		t.Fatal(err)
	}
	inside(t, Config{Paths: []string{"/etc/passwd", "/etc/shadow"}}, func() {
		if got, _ := os.ReadFile("/etc/passwd"); string(got) != string(want) {
			t.Errorf("/etc/passwd holds %q", got)
		}
		if info, err := os.Stat("/etc/shadow"); err != nil || info.Mode()&0o007 != 0 {
			t.Errorf("/etc/shadow: %v, %v", info, err)
		}
	})
}

func TestBadPathsAreRefusedByName(t *testing.T) {
	dir := hostDir(t, "state/file")
	if err := os.Symlink("/proc", dir+"/proc"); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"usr":               "not absolute",
		"/":                 "never sees",
		"/sys/kernel":       "/sys",
		dir + "/proc":       "/proc",
		dir + "/absent":     "no such file",
		dir + "/state/file": "must not see",
	} {
		_, err := New(Config{Paths: []string{path}, Hide: []string{dir + "/state"}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", path, err, want)
		}
	}
}
