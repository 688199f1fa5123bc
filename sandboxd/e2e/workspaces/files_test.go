package workspaces

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestFilesAndProcessesLastUntilTheWorkspaceIsDeleted(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{})
	b.sh("echo a >kept; echo b >/tmp/kept")
	process := b.background()
	b.want(`cat /box/kept /tmp/kept; kill -0 "$(cat pid)"; id -u`, "a\nb\n1000")
	if w := b.describe(); w.State != api.WorkspaceRunning || w.Usage.Processes < 2 || w.Usage.Memory == 0 || w.Usage.Inodes < 3 {
		t.Errorf("got %+v", w)
	}
	cgroups := process.Cgroups()
	if b.delete(); process.Alive() {
		t.Error("a process outlived the reply to the delete")
	}
	harness.Must(t, removed(cgroups))
	_, err := shared.Client.Exec(t.Context(), b.ID, shell(":"))
	wantRefusal(t, err, api.CodeNotFound)
}

func TestAForkHasTheFilesAndNothingElse(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	parent := create(t, shared, api.WorkspaceSpec{Env: map[string]string{"LAB": "one"}})
	parent.sh("mkdir d; echo old >d/a; echo old >d/b")
	process := parent.background()
	child := parent.fork(api.WorkspaceFork{})
	child.want("echo child >d/a; echo $LAB; grep -l 'sleep.360[0]' /proc/[0-9]*/cmdline || echo alone", "one\nalone")
	parent.want("rm d/b; cat d/a", "old")
	if other := child.background(); other.Field("Uid") == process.Field("Uid") || child.describe().Parent != parent.ID {
		t.Errorf("%+v runs as %s, and its parent as %s", child.describe(), other.Field("Uid"), process.Field("Uid"))
	}
	parent.delete()
	child.want("cat d/a d/b", "child\nold")
}

func TestFilesAreCopiedInAndOut(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b, local := create(t, shared, api.WorkspaceSpec{Limits: api.WorkspaceLimits{Disk: 8 * api.MiB}}), t.TempDir()
	harness.Must(t, shared.Client.CopyTarTo(t.Context(), b.ID, tarOf(t, "a", "in\n"), "/box"))
	b.want("mkdir out; cp a out; echo more >>out/a; stat -c %u a", "1000")
	harness.Must(t, shared.Client.CopyFrom(t.Context(), b.ID, "out", local))
	if got, err := os.ReadFile(filepath.Join(local, "out/a")); string(got) != "in\nmore\n" {
		t.Errorf("got %q, %v", got, err)
	}
	files := "/v1/workspaces/" + b.ID + "/files"
	shared.HTTP(t, "GET", files+"?path=absent", "").WantError(t, http.StatusNotFound)
	shared.HTTP(t, "GET", files, "").WantError(t, http.StatusBadRequest)
	shared.HTTP(t, "PUT", files+"?path=.", "not a tar").WantError(t, http.StatusBadRequest)
	shared.HTTP(t, "PUT", files+"?path=/usr", tarOf(t, "a", "").String()).WantError(t, http.StatusForbidden)
	wantRefusal(t, shared.Client.CopyTarTo(t.Context(), b.ID, tarOf(t, "big", strings.Repeat("x", 9<<20)), "."), api.CodeDiskFull)
}

func TestAnArchiveThatBreaksOffDoesNotLookWhole(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{})
	b.sh("mkdir d; head -c 8000000 /dev/zero >d/a; : >d/b")
	archive, err := shared.Client.CopyTarFrom(t.Context(), b.ID, "d")
	harness.Must(t, err)
	b.sh("chmod 0 d/b") // while the copy is held up in d/a
	size, err := io.Copy(io.Discard, archive)
	if harness.Must(t, archive.Close()); err == nil {
		t.Errorf("%d bytes ended like a whole body", size)
	}
}

func TestAnImageIsTheRootAndStaysWhileItIsUsed(t *testing.T) {
	t.Parallel()
	probe, err := os.ReadFile(harness.ProgramPath(t, "probe"))
	harness.Must(t, err)
	image, err := shared.Client.ImportImage(t.Context(), tarOf(t, "bin/probe", string(probe), "etc/word", "image"), "lab")
	harness.Must(t, err)
	parent := create(t, shared, api.WorkspaceSpec{Image: "lab", Root: true})
	look := func(b box, want string, steps ...string) {
		t.Helper()
		if got := b.exec(api.Command{Argv: append([]string{"probe"}, steps...)}); got.Stdout.String() != want || b.describe().Image != image.Digest {
			t.Errorf("%q in %s: got %q, %+v", steps, b.describe().Image, got.Stdout, got)
		}
	}
	look(parent, "image\nENOENT\nok\n", "cat", "/etc/word", "exists", "/bin/sh", "unlink", "/etc/word")
	child := parent.fork(api.WorkspaceFork{})
	look(child, "ENOENT\n", "exists", "/etc/word")
	parent.delete()
	other := create(t, shared, api.WorkspaceSpec{Image: "lab"})
	look(other, "image\n", "cat", "/etc/word")
	other.delete()
	shared.HTTP(t, "DELETE", "/v1/images/lab?force=true", "").WantError(t, http.StatusConflict)
	child.delete()
	if reply := shared.HTTP(t, "DELETE", "/v1/images/lab", ""); reply.Code != http.StatusNoContent {
		t.Errorf("got %+v", reply)
	}
}

func TestRootInstallsAPackageAndIsNotRootOnTheHost(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{Root: true})
	b.sh(`mkdir -p p/DEBIAN p/usr/bin
		printf 'Package: lab-hello\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: test\n' >p/DEBIAN/control
		printf '#!/bin/sh\necho hello\n' >p/usr/bin/lab-hello
		printf '#!/bin/sh\nchown 12:34 /usr/bin/lab-hello\n' >p/DEBIAN/postinst
		chmod 755 p/usr/bin/lab-hello p/DEBIAN/postinst
		dpkg-deb -Znone --build p lab.deb
		dpkg -i lab.deb`)
	b.want("id -u; lab-hello; stat -c %u:%g /usr/bin/lab-hello", "0\nhello\n12:34")
	if _, err := os.Stat("/usr/bin/lab-hello"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("on the host: %v", err)
	}
	process := b.background()
	for _, id := range strings.Fields(process.Field("Uid") + " " + process.Field("Gid")) {
		if !strings.HasPrefix(id, "190") || len(id) != len("1900000000") {
			t.Errorf("the host sees the id %s, which is not a leased one", id)
		}
	}
}
