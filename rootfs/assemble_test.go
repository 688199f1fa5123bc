package rootfs

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/isolate/helper"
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

// elsewhere opens dir in a new mount namespace, after change has had its way there.
func elsewhere(t *testing.T, dir string, change func() error) (namespace, source *os.File) {
	t.Helper()
	var err error
	helper.OnDisposableThread(func() {
		if err = unix.Unshare(unix.CLONE_NEWNS | unix.CLONE_FS); err != nil {
			return
		}
		if err = makePrivate(); err != nil {
			return
		}
		if namespace, err = os.Open("/proc/thread-self/ns/mnt"); err != nil {
			return
		}
		if err = change(); err == nil {
			source, err = os.Open(dir)
		}
	})
	t.Cleanup(func() { _, _ = namespace.Close(), source.Close() })
	if err != nil {
		t.Fatal(err)
	}
	return namespace, source
}

func TestASourceKeepsTheRestrictionsOfItsMount(t *testing.T) {
	dir := hostDir(t, "file")
	namespace, source := elsewhere(t, dir, func() error {
		return unix.Mount("test", dir, "tmpfs", unix.MS_RDONLY|unix.MS_NOEXEC, "size=4k")
	})
	mounts := []Mount{{Target: "/a", Source: source, Writable: true, Recursive: true}}
	if _, err := Assemble(mounts); err == nil || !strings.Contains(err.Error(), "another mount namespace") {
		t.Errorf("a source of another namespace: %v", err)
	}
	root, err := AssembleFrom(namespace, mounts)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = root.Close() }()
	enterRoot(t, root, func() {
		var fs unix.Statfs_t
		const want = unix.ST_RDONLY | unix.ST_NOEXEC
		if err := unix.Statfs("/a", &fs); err != nil || fs.Flags&want != want {
			t.Errorf("the flags are %#x: %v", fs.Flags, err)
		}
	})
}

func TestASourceIsRefusedIfWhatAMountCoversWouldShow(t *testing.T) {
	dir := hostDir(t, "sub/secret")
	cover := func() error { return unix.Mount("test", dir+"/sub", "tmpfs", 0, "size=4k") }
	for name, c := range map[string]struct {
		then      func() error
		recursive bool
		want      string
	}{
		"a plain mount":     {func() error { return nil }, false, "bound recursively"},
		"an unbindable one": {func() error { return unix.Mount("", dir+"/sub", "", unix.MS_UNBINDABLE, "") }, true, "unbindable"},
		// Whoever enters the namespace now gets a root from which no path leads to the source.
		"a covered root": {func() error { return unix.Mount("test", "/", "tmpfs", 0, "size=4k") }, false, "bound recursively"},
	} {
		namespace, source := elsewhere(t, dir, func() error { return errors.Join(cover(), c.then()) })
		_, err := AssembleFrom(namespace, []Mount{{Target: "/a", Source: source, Recursive: c.recursive}})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestASourceWithTooManyMountsIsRefused(t *testing.T) {
	dir := hostDir(t, "sub/file")
	namespace, source := elsewhere(t, dir, func() (err error) {
		// Each bind doubles the mounts below dir.
		for i := 0; i < 14 && err == nil; i++ {
			point := dir + "/" + strconv.Itoa(i)
			err = errors.Join(os.Mkdir(point, 0o755), unix.Mount(dir, point, "", unix.MS_BIND|unix.MS_REC, ""))
		}
		return err
	})
	_, err := AssembleFrom(namespace, []Mount{{Target: "/a", Source: source, Recursive: true}})
	if err == nil || !strings.Contains(err.Error(), "too many mounts") {
		t.Errorf("got %v", err)
	}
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
