package rootfs

import (
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func openPath(t *testing.T, path string) *os.File {
	t.Helper()
	f, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func insideAssembled(t *testing.T, mounts []Mount, f func()) {
	t.Helper()
	root, err := Assemble(mounts)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = root.Close() }()
	enterRoot(t, root, f)
}

func TestAssembledMountsHaveTheirFlagsAndNest(t *testing.T) {
	dir := hostDir(t, "a/sub/old", "b/new", "file")
	insideAssembled(t, []Mount{
		{Target: "/x/a/sub", Source: openPath(t, dir+"/b"), Writable: true, NoExec: true},
		{Target: "/x/a", Source: openPath(t, dir+"/a")},
		{Target: "/t/file", Source: openPath(t, dir+"/file")},
		{Target: "/t", Type: TypeTmpfs},
	}, func() {
		const safe = unix.ST_NOSUID | unix.ST_NODEV
		for path, want := range map[string]int64{
			"/x/a": safe | unix.ST_RDONLY, "/x/a/sub/new": safe | unix.ST_NOEXEC, "/t": safe, "/t/file": safe | unix.ST_RDONLY,
		} {
			var fs unix.Statfs_t
			if err := unix.Statfs(path, &fs); err != nil || fs.Flags&(safe|unix.ST_RDONLY|unix.ST_NOEXEC) != want {
				t.Errorf("%s has the flags %#x, want %#x: %v", path, fs.Flags, want, err)
			}
		}
	})
	if _, err := os.Stat(dir + "/a/sub/old"); err != nil {
		t.Errorf("the host's tree changed: %v", err)
	}
}

func TestASourceKeepsTheRestrictionsOfItsMount(t *testing.T) {
	dir := hostDir(t, "file")
	source := openPath(t, dir)
	onDisposableThread(func() {
		err := errors.Join(unix.Unshare(unix.CLONE_NEWNS|unix.CLONE_FS), makePrivate())
		if err == nil {
			err = unix.Mount("test", dir, "tmpfs", unix.MS_RDONLY|unix.MS_NOEXEC, "size=4k")
		}
		if err != nil {
			t.Error(err)
			return
		}
		if _, err := (Mount{Source: source, Recursive: true}).cloneSource(); err == nil || !strings.Contains(err.Error(), "another mount namespace") {
			t.Errorf("a source of another namespace: %v", err)
		}
		restricted, _ := os.Open(dir) // a failure shows below
		defer func() { _ = restricted.Close() }()
		mount, err := Mount{Source: restricted, Writable: true, Recursive: true}.cloneSource()
		var fs unix.Statfs_t
		const want = unix.ST_RDONLY | unix.ST_NOEXEC
		if err = errors.Join(err, unix.Fstatfs(mount, &fs), unix.Close(mount)); err != nil || fs.Flags&want != want {
			t.Errorf("the flags are %#x: %v", fs.Flags, err)
		}
	})
}

func TestBadMountsAreRefusedByCause(t *testing.T) {
	dir := hostDir(t, "sub/file")
	if err := os.Symlink("sub", dir+"/link"); err != nil {
		t.Fatal(err)
	}
	outer := Mount{Target: "/a", Source: openPath(t, dir), Writable: true}
	tmpfs := func(target string) Mount { return Mount{Target: target, Type: TypeTmpfs} }
	for want, mounts := range map[string][]Mount{
		"none is made":        {outer, tmpfs("/a/new")},
		"symbolic link":       {outer, tmpfs("/a/link")},
		"not a directory":     {outer, tmpfs("/a/sub/file")},
		"listed twice":        {outer, tmpfs("/a")},
		"clean absolute":      {tmpfs("/a/../b")},
		"exactly one":         {{Target: "/a"}},
		"none of proc":        {{Target: "/a", Type: "sysfs"}},
		"below the mount":     {outer, {Target: "/a/sub", Type: TypeProc}},
		"below proc":          {{Target: "/p", Type: TypeProc}, tmpfs("/p/1")},
		"neither a directory": {{Target: "/a", Source: openPath(t, "/dev/null")}},
		"bound recursively":   {{Target: "/a", Source: openPath(t, "/")}},
		"more than the limit": make([]Mount, MaxMounts+1),
	} {
		if _, err := Assemble(mounts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := os.Lstat(dir + "/new"); err == nil {
		t.Error("a mount point was made in a source")
	}
}
