package copier

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/archive"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/statedir"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/image"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "umask 022\n"+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// tree returns a directory that a script has filled.
func tree(t *testing.T, script string) string {
	t.Helper()
	root := t.TempDir()
	must(t, errors.Join(os.Chmod(filepath.Dir(root), 0o755), os.Chmod(root, 0o755)))
	shell(t, root, script)
	return root
}

func mount(t *testing.T, kind, path string) {
	t.Helper()
	must(t, unix.Mount(kind, path, kind, 0, ""))
	t.Cleanup(func() { must(t, unix.Unmount(path, unix.MNT_DETACH)) })
}

func packed(t *testing.T, pack func(io.Writer, string) error, root string) []byte {
	t.Helper()
	var out bytes.Buffer
	must(t, pack(&out, root))
	return out.Bytes()
}

// list has "NAME UID:GID MODE" for each entry, with a link's target or a short file's content.
func list(t *testing.T, data []byte) (entries []string) {
	t.Helper()
	for r := tar.NewReader(bytes.NewReader(data)); ; {
		h, err := r.Next()
		if err == io.EOF {
			return entries
		}
		must(t, err)
		content, err := io.ReadAll(r)
		if must(t, err); len(content) > 16 {
			content = fmt.Appendf(nil, "(%d)", len(content))
		}
		entries = append(entries, strings.TrimSpace(fmt.Sprintf("%s %d:%d %o %s%s", h.Name, h.Uid, h.Gid, h.Mode, h.Linkname, content)))
	}
}

func wantEntries(t *testing.T, data []byte, want ...string) {
	t.Helper()
	if got := list(t, data); !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

const system = `mkdir bin box db dev proc run sys tmp .workspace
	for dir in box db dev proc run sys tmp .workspace; do printf $dir >$dir/f; done
	printf su >bin/su; chown 0:42 bin/su; chmod 6755 bin/su; ln bin/su box/su; ln -s /db link; chown -h 7:8 link
	chown -R 101:104 db; chmod 2700 db; chown 1000:1000 box; chmod 1777 tmp; mkfifo db/fifo`

func TestTheRootIsPackedWithOwnersAndModes(t *testing.T) {
	root := tree(t, system+"; mkdir db/proc")
	mount(t, "proc", root+"/db/proc")
	must(t, unix.Mknod(root+"/db/socket", unix.S_IFSOCK|0o600, 0))
	data := packed(t, packRoot, root)
	want := []string{
		"./ 0:0 755", "./.workspace/ 0:0 755", "./.workspace/f 0:0 644 .workspace", "./bin/ 0:0 755", "./bin/su 0:42 6755 su",
		"./box/ 1000:1000 755", "./box/f 0:0 644 box", "./box/su 0:42 6755 ./bin/su",
		"./db/ 101:104 2700", "./db/f 101:104 644 db", "./db/proc/ 0:0 555", "./dev/ 0:0 755", "./link 7:8 777 /db", "./proc/ 0:0 755",
		"./run/ 0:0 755", "./run/f 0:0 644 run", "./sys/ 0:0 755", "./tmp/ 0:0 1777", "./tmp/f 0:0 644 tmp",
	}
	wantEntries(t, data, want...)

	byTar := t.TempDir()
	cmd := exec.Command("tar", "-x", "-C", byTar)
	cmd.Stdin = bytes.NewReader(data)
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("tar: %v: %s", err, out)
	}
	wantEntries(t, packed(t, packRoot, byTar), want...)

	byUnpack := filepath.Join(t.TempDir(), "copy")
	must(t, archive.Unpack(bytes.NewReader(data), byUnpack, archive.WithTop(archive.Contents)))
	if got, err := os.ReadFile(byUnpack + "/box/su"); string(got) != "su" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEverySpellingOfTheRootIsKnown(t *testing.T) {
	dir := tree(t, "ln -s / link")
	for path, want := range map[string]bool{
		"/": true, "/.": true, "//": true, "/etc/..": true, dir + "/link/.": true,
		"/etc": false, "/etc/.": false, "/absent/..": false, dir + "/link": false,
	} {
		if isRoot(path) != want {
			t.Errorf("%q: want %v", path, want)
		}
	}
}

func TestAnUnknownOrderIsRefused(t *testing.T) {
	if err := run('x', t.TempDir(), strings.NewReader(""), io.Discard); err == nil || !strings.Contains(err.Error(), "no order") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyOthersUnreadableEntriesAreLeftOut(t *testing.T) {
	root := tree(t, `mkdir closed listed; touch closed/f listed/f mine secret; chown 1000 mine
		chmod 700 closed; chmod 744 listed; chmod 600 secret`)
	must(t, syscall.Seteuid(1000))
	t.Cleanup(func() { must(t, syscall.Seteuid(0)) })
	wantEntries(t, packed(t, packRoot, root), "./ 0:0 755", "./listed/ 0:0 744", "./mine 1000:0 644")
	must(t, os.Chmod(root+"/mine", 0))
	if err := packRoot(io.Discard, root); copyCode(err) != api.CodeForbidden || !strings.Contains(err.Error(), `"/mine"`) {
		t.Errorf("got %v", err)
	}
}

// meddler calls change before its first write, which comes while a large first file is being read.
type meddler struct {
	bytes.Buffer
	change func()
}

func (m *meddler) Write(p []byte) (int, error) {
	if m.Len() == 0 {
		m.change()
	}
	return m.Buffer.Write(p)
}

func TestChangesDuringTheWalkLeaveTheArchiveWhole(t *testing.T) {
	for _, change := range []string{": >a", "echo more >>a", "rm a"} {
		root := tree(t, "yes | head -c 1000000 >a; mkdir c; touch b c/f d; printf z >z")
		out := meddler{change: func() { shell(t, root, change+"; rm -r b c d; mkfifo d") }}
		must(t, packRoot(&out, root))
		wantEntries(t, out.Bytes(), "./ 0:0 755", "./a 0:0 644 (1000000)", "./z 0:0 644 z")
	}
}

func TestTheDepthIsThatWhichUnpackTakes(t *testing.T) {
	deepest := strings.Repeat("d/", archive.DefaultMaxDepth)
	root := tree(t, "mkdir -p "+deepest)
	must(t, archive.Unpack(bytes.NewReader(packed(t, packRoot, root)), t.TempDir()))
	shell(t, root, "touch "+deepest+"f")
	var out bytes.Buffer
	if err := packRoot(&out, root); copyCode(err) != api.CodeTooLarge {
		t.Errorf("got %v", err)
	}
	if err := archive.Unpack(&out, t.TempDir()); !errors.Is(err, archive.ErrInvalid) {
		t.Errorf("the part unpacks with %v", err)
	}
}

func openStore(t *testing.T) *image.Store {
	t.Helper()
	state, err := os.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = state.Close() })
	s, err := image.Open(filepath.Join(state.Name(), "images"), statedir.Trees{State: state}, image.Options{})
	must(t, err)
	return s
}

func imported(t *testing.T, s *image.Store, data []byte) *image.Handle {
	t.Helper()
	img, err := s.Import(t.Context(), bytes.NewReader(data))
	must(t, err)
	held, err := s.Acquire(string(img.Digest))
	must(t, err)
	t.Cleanup(held.Release)
	return held
}

func TestACommitSurvivesImportAndExport(t *testing.T) {
	root := tree(t, system)
	mount(t, "tmpfs", root+"/run")
	shell(t, root, "chmod 755 run; touch run/pid")
	data := packed(t, packImage, root)
	wantEntries(t, data, ".workspace/ 0:0 700", "bin/ 0:0 755", "bin/su 0:42 6755 su",
		".workspace/box/ 1000:1000 755", ".workspace/box/f 0:0 644 box", ".workspace/box/su 0:42 6755 bin/su",
		"db/ 101:104 2700", "db/f 101:104 644 db", "dev/ 0:0 755", "link 7:8 777 /db", "proc/ 0:0 755", "run/ 0:0 755",
		"sys/ 0:0 755", "tmp/ 0:0 1777", ".workspace/attributes.sha256 0:0 600 (65)")
	const want = "0 0 700 .workspace|0 0 600 .workspace/attributes.sha256|1000 1000 755 .workspace/box|0 0 644 .workspace/box/f|" +
		"0 42 6755 .workspace/box/su|0 0 755 bin|0 42 6755 bin/su|101 104 2700 db|101 104 644 db/f|7 8 777 link|0 0 755 run|0 0 755 sys|"
	first := imported(t, openStore(t), data)
	var export bytes.Buffer
	must(t, first.Export(&export))
	for _, held := range []*image.Handle{first, imported(t, openStore(t), export.Bytes())} {
		f, err := held.Attributes()
		must(t, err)
		text, err := io.ReadAll(f)
		must(t, errors.Join(err, f.Close()))
		if got := strings.ReplaceAll(string(text), "\x00", "|"); got != want || held.Digest() != first.Digest() {
			t.Errorf("%s has %s", held.Digest(), got)
		}
	}
}

func TestACommitKeepsARunDirectoryThatIsNoMount(t *testing.T) {
	root := t.TempDir()
	mount(t, "tmpfs", root)
	shell(t, root, "mkdir run; printf 1 >run/f")
	if got := list(t, packed(t, packImage, root)); !slices.Contains(got, "run/f 0:0 644 1") {
		t.Errorf("got %q", got)
	}
}

func TestOwnersAndModesChangeACommitsDigest(t *testing.T) {
	root, s := tree(t, system), openStore(t)
	for _, c := range []struct {
		change string
		images int
	}{{":", 1}, {"touch db/f tmp/new", 1}, {"chmod g+w db/f", 2}, {"chown 5 db/f", 3}, {"chgrp 5 box/f", 4}, {"chgrp 0 box/f", 4}} {
		shell(t, root, c.change)
		if imported(t, s, packed(t, packImage, root)); len(s.List()) != c.images {
			t.Fatalf("after %q there are %d images, want %d", c.change, len(s.List()), c.images)
		}
	}
}
