package images

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// tree returns an archive with one file, and with links where a box has mounts.
func tree(t *testing.T, content string) []byte {
	dir := t.TempDir()
	harness.Must(t, errors.Join(os.WriteFile(dir+"/f", []byte(content), 0o644), os.Chmod(dir+"/f", 0o666),
		os.Symlink(dir, dir+"/dev"), os.Symlink(dir, dir+"/etc"), os.Symlink("/", dir+"/tmp")))
	data, err := exec.Command("tar", "-C", dir, "-c", ".").Output()
	harness.Must(t, err)
	return data
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnImageIsRunInExportedAndRemoved(t *testing.T) {
	d, ctx := harness.Start(t, ""), t.Context()
	img, err := d.Client.ImportImage(ctx, bytes.NewReader(tree(t, "a")), "icpc/finals:1", "b")
	harness.Must(t, err)

	look := d.Probe(t, "ls / ls /dev")
	onHost := d.Lines(t, look)
	look.Image = "icpc/finals:1"
	d.WantLines(t, look, "box dev etc f proc tmp", strings.TrimPrefix(onHost[1], ".hidden "))

	sleep := d.Load(t, "pause", api.Limits{})
	sleep.Image = "b"
	pending, process := d.Hold(t, sleep)
	for _, want := range []string{" / ro,nosuid,nodev", " /dev ro,nosuid,noexec"} {
		if mounts := process.Read("mountinfo"); !strings.Contains(mounts, want) {
			t.Errorf("no mount has %q:\n%s", want, mounts)
		}
	}
	wantError(t, d.Client.RemoveImage(ctx, "b", true), client.ErrInUse)
	pending.Disconnect()

	export, err := d.Client.ExportImage(ctx, "icpc/finals:1")
	harness.Must(t, err)
	data, err := io.ReadAll(export)
	harness.Must(t, errors.Join(err, export.Close()))
	harness.Eventually(t, func() error { return d.Client.RemoveImage(ctx, "b", false) })
	_, err = d.Client.Image(ctx, "icpc/finals:1")
	wantError(t, err, client.ErrNotFound)

	again, err := d.Client.ImportImage(ctx, bytes.NewReader(data), "icpc/finals:1")
	if err != nil || again.Digest != img.Digest {
		t.Fatalf("%s came back as %s (%v)", img.Digest, again.Digest, err)
	}
	d.Lines(t, look)
}

func TestAnInterruptedImportLeavesNothing(t *testing.T) {
	d, ctx := harness.Start(t, ""), t.Context()
	kept, err := d.Client.ImportImage(ctx, bytes.NewReader(tree(t, "a")), "contest")
	harness.Must(t, err)
	trees := func(want int) func() error {
		return func() error {
			if found, err := os.ReadDir(filepath.Join(d.Dir, "state/images/trees")); len(found) != want {
				return fmt.Errorf("the trees are %v (%v), want %d", found, err, want)
			}
			return nil
		}
	}
	for _, kill := range []bool{false, true} {
		from, to := io.Pipe()
		done := make(chan error)
		go func() {
			_, err := d.Client.ImportImage(ctx, from, "contest")
			done <- err
		}()
		_, err := to.Write(tree(t, strings.Repeat("b", 1<<20))[:1<<19])
		harness.Must(t, err)
		harness.Eventually(t, trees(2))
		if kill {
			harness.Must(t, errors.Join(d.Kill(), d.Restart()))
		}
		_ = to.CloseWithError(io.ErrUnexpectedEOF)
		if <-done == nil {
			t.Error("half an archive was imported")
		}
		harness.Eventually(t, trees(1))
		if img, err := d.Client.Image(ctx, "contest"); img.Digest != kept.Digest {
			t.Errorf("the tag points at %q (%v)", img.Digest, err)
		}
	}
}

func TestAnImportIsRefusedWhileItIsBeingSent(t *testing.T) {
	d := harness.StartOnSmallDisk(t, 8*api.MiB)
	// It would fit, but not beside the reserve of an eighth.
	_, err := d.Client.ImportImage(t.Context(), bytes.NewReader(tree(t, strings.Repeat("x", 7<<20+1))))
	wantError(t, err, client.ErrDiskFull)
}

func TestOnlyOperatorsChangeImages(t *testing.T) {
	// Every Linux system has these groups, so the test need not make any.
	d := harness.Start(t, "group = 'daemon'\n[images]\ngroup = 'bin'\n")
	var gids []uint32
	for _, name := range []string{"daemon", "bin"} {
		group, err := user.LookupGroup(name)
		harness.Must(t, err)
		gid, err := strconv.ParseUint(group.Gid, 10, 32)
		harness.Must(t, err)
		gids = append(gids, uint32(gid))
	}
	_, err := d.Client.ImportImage(t.Context(), bytes.NewReader(tree(t, "a")), "a")
	harness.Must(t, errors.Join(err, os.Chmod(d.Dir, 0o755)))
	caller := filepath.Join(d.Dir, "caller")
	harness.Must(t, exec.Command("install", "-m", "755", harness.ProgramPath(t, "probe"), caller).Run())

	for _, c := range []struct{ request, member, operator string }{
		{"GET /v1/images", "200", "200"}, {"HEAD /v1/images/a/export", "200", "200"},
		{"POST /v1/images", "403", "400"}, {"POST /v1/images/a/tags", "403", "400"}, {"DELETE /v1/images/a", "403", "204"},
	} {
		for i, want := range []string{c.member, c.operator} {
			command := exec.Command(caller, "ask", d.Socket(), c.request+" HTTP/1.1\r\nHost: sandboxd\r\n\r\n")
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534, Groups: gids[:i+1]}}
			if got, err := command.Output(); err != nil || !strings.HasPrefix(string(got), "HTTP/1.1 "+want) {
				t.Errorf("%s in the groups %v: got %.300q (%v), want %s", c.request, gids[:i+1], got, err, want)
			}
		}
	}
}
