package archive_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api/archive"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listing describes a tree as "dir/ dir/file=text link->target".
func listing(t *testing.T, root string) string {
	t.Helper()
	var items []string
	must(t, filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		switch {
		case err != nil || name == ".":
		case d.IsDir():
			items = append(items, name+"/")
		case d.Type().IsRegular():
			text, _ := os.ReadFile(path)
			items = append(items, name+"="+string(text))
		default:
			target, _ := os.Readlink(path)
			items = append(items, name+"->"+target)
		}
		return err
	}))
	return strings.Join(items, " ")
}

// tarOf takes the notation of listing, and "name=>target" for a hard link and "name|" for a FIFO.
func tarOf(t *testing.T, items string) *bytes.Buffer {
	t.Helper()
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for item := range strings.FieldsSeq(items) {
		h, text := tar.Header{Name: item, Typeflag: tar.TypeDir, Mode: 0o755}, ""
		if name, target, ok := strings.Cut(item, "->"); ok {
			h.Name, h.Typeflag, h.Linkname = name, tar.TypeSymlink, target
		} else if name, target, ok := strings.Cut(item, "=>"); ok {
			h.Name, h.Typeflag, h.Linkname = name, tar.TypeLink, target
		} else if name, content, ok := strings.Cut(item, "="); ok {
			h.Name, h.Typeflag, h.Size, text = name, tar.TypeReg, int64(len(content)), content
		} else if name, ok := strings.CutSuffix(item, "|"); ok {
			h.Name, h.Typeflag = name, tar.TypeFifo
		}
		must(t, w.WriteHeader(&h))
		_, err := w.Write([]byte(text))
		must(t, err)
	}
	must(t, w.Close())
	return &buf
}

func treeOf(t *testing.T, items string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, archive.Unpack(tarOf(t, items), dir))
	return dir
}

func copyPath(source, dest string) error {
	var buf bytes.Buffer
	if err := archive.Pack(&buf, source); err != nil {
		return err
	}
	return archive.Unpack(&buf, dest, archive.WithTop(archive.TopName(source)))
}

func TestACopyLandsWhereCpWouldPutIt(t *testing.T) {
	source := treeOf(t, "d/ d/a=1 d/l->/nowhere f=2 ld->d")
	for _, c := range []struct {
		from, before, to, want string
		err                    error
	}{
		{from: "f", want: "f=2"},
		{from: "f", to: "g", want: "g=2"},
		{from: "f", before: "g=old", to: "g", want: "g=2"},
		{from: "f", before: "g=old l->g", to: "l", want: "g=2 l->g"},
		{from: "f", before: "f->g g=old", want: "f=2 g=old"},
		{from: "f", before: "e/ l->e", to: "l", want: "e/ e/f=2 l->e"},
		{from: "d", want: "d/ d/a=1 d/l->/nowhere"},
		{from: "d/", to: "e/", want: "e/ e/a=1 e/l->/nowhere"},
		{from: "d", before: "d/a=old d/b=3", want: "d/ d/a=1 d/b=3 d/l->/nowhere"},
		{from: "d/.", want: "a=1 l->/nowhere"},
		{from: "d/.", to: "e", want: "e/ e/a=1 e/l->/nowhere"},
		{from: "ld", want: "ld->d"},
		{from: "ld/", want: "ld/ ld/a=1 ld/l->/nowhere"},
		{from: "absent", err: fs.ErrNotExist},
		{from: "f", to: "e/", err: fs.ErrNotExist},
		{from: "f", to: "e/g", err: fs.ErrNotExist},
		{from: "f", before: "f/", want: "f/", err: archive.ErrInvalid},
		{from: "d", before: "g=old", to: "g", want: "g=old", err: archive.ErrInvalid},
	} {
		dest := treeOf(t, c.before)
		err := copyPath(source+"/"+c.from, dest+"/"+c.to)
		if got := listing(t, dest); got != c.want || !errors.Is(err, c.err) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestModesAndTimesAreKeptButNotSetID(t *testing.T) {
	source, dest := treeOf(t, "d/f=1 d/ro/g=2 d/tmp/ d/\xff\x1b=3"), t.TempDir()
	when := time.Unix(1e9, 123456789)
	modes := map[string]fs.FileMode{"f": 0o751 | fs.ModeSetuid, "ro": 0o555 | fs.ModeSetgid, "tmp": 0o777 | fs.ModeSticky, "\xff\x1b": 0o400}
	for name, mode := range modes {
		must(t, errors.Join(os.Chmod(source+"/d/"+name, mode), os.Chtimes(source+"/d/"+name, when, when)))
	}
	t.Cleanup(func() { _, _ = os.Chmod(source+"/d/ro", 0o700), os.Chmod(dest+"/ro", 0o700) })
	must(t, os.Chmod(dest, 0o700))
	must(t, copyPath(source+"/d/.", dest))
	for name, mode := range modes {
		info, err := os.Stat(dest + "/" + name)
		must(t, err)
		if info.Mode()&^fs.ModeDir != mode&^(fs.ModeSetuid|fs.ModeSetgid) || !info.ModTime().Equal(when) {
			t.Errorf("%q has %v, %v", name, info.Mode(), info.ModTime())
		}
	}
	if info, _ := os.Stat(dest); info.Mode().Perm() != 0o700 {
		t.Errorf("the destination's own mode became %v", info.Mode())
	}
}

func TestAFIFOIsNeverOpened(t *testing.T) {
	dir := treeOf(t, "f=1")
	must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	var buf bytes.Buffer
	var skipped string
	must(t, archive.Pack(&buf, dir, archive.WithSkipHook(func(path string) { skipped += path })))
	if skipped != dir+"/pipe" {
		t.Errorf("skipped %q", skipped)
	}
	for _, err := range []error{copyPath(dir+"/pipe", t.TempDir()), copyPath(dir+"/f", dir+"/pipe"), archive.Unpack(tarOf(t, "pipe=1"), dir)} {
		if !errors.Is(err, archive.ErrInvalid) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAHostileArchiveTouchesNothingElse(t *testing.T) {
	const before = "dest/ dest/keep/ dest/keep/k=mine dest/old->keep outside=mine"
	for items, option := range map[string]archive.Option{
		"../outside=x":                nil,
		"top/../../outside=x":         nil,
		"/outside=x":                  nil,
		"top->.. top/outside=x":       nil,
		"top->keep top/k=x":           nil,
		"top->keep top/":              nil,
		"old/k=x":                     nil,
		"top=>keep/k":                 nil,
		"top=1 top->keep/k top2=>top": nil,
		"keep->top":                   nil,
		".=x":                         nil,
		"top|":                        nil,
		"top->":                       nil,
		"top/ keep/k=x":               archive.WithTop("top"),
		"./ keep/k=x":                 archive.WithTop("top"),
		"":                            archive.WithTop("top"),
		"top/ top/a=1 top/b=2":        archive.WithMaxEntries(2),
		"top/a/b=1 top/c=2":           archive.WithMaxEntries(3),
		"top/a/b/":                    archive.WithMaxDepth(2),
		"top/a=12 top/b=34":           archive.WithMaxBytes(3),
	} {
		root := treeOf(t, before)
		if option == nil {
			option = archive.WithTop("")
		}
		err := archive.Unpack(tarOf(t, items), root+"/dest", option)
		must(t, os.RemoveAll(root+"/dest/top"))
		if got := listing(t, root); got != before || !errors.Is(err, archive.ErrInvalid) {
			t.Errorf("%q: left %q, %v", items, got, err)
		}
	}
}

func TestAFaultDeepInATreeIsFoundBeforeAnythingIsWritten(t *testing.T) {
	var buf bytes.Buffer
	source := treeOf(t, "a="+strings.Repeat("x", 1<<20)+" b/c/d=1")
	if err := archive.Pack(&buf, source, archive.WithMaxDepth(3)); !errors.Is(err, archive.ErrTooLarge) || buf.Len() > 0 {
		t.Errorf("%v, after %d bytes", err, buf.Len())
	}
}

func TestAnArchiveAtItsLimitsIsTaken(t *testing.T) {
	must(t, archive.Unpack(tarOf(t, "top/ top/a=12 top/b=3"), t.TempDir(),
		archive.WithMaxEntries(3), archive.WithMaxDepth(2), archive.WithMaxBytes(3)))
}

func TestAnArchiveCutShortIsRefusedAndHalfAFileReplacesNothing(t *testing.T) {
	whole := tarOf(t, "f=new").Bytes()
	for _, n := range []int{0, 100, 512, 514, 515, 1024, 1536, len(whole) - 1} {
		dest, want := treeOf(t, "f=old"), "f=old"
		if n >= 515 {
			want = "f=new"
		}
		err := archive.Unpack(bytes.NewReader(whole[:n]), dest)
		if got := listing(t, dest); got != want || !errors.Is(err, archive.ErrInvalid) {
			t.Errorf("%d bytes: left %q, %v", n, got, err)
		}
	}
}

func TestThePlainTarProgramIsUnderstood(t *testing.T) {
	source, dest := treeOf(t, "a=1 d/b=2 d/hard=>a"), t.TempDir()
	made, err := exec.Command("tar", "-cC", source, "./a", "d").Output()
	must(t, err)
	must(t, archive.Unpack(bytes.NewReader(made), dest))
	if got := listing(t, dest); got != "a=1 d/ d/b=2 d/hard=1" {
		t.Errorf("got %q", got)
	}
	if err := archive.Unpack(bytes.NewReader(made), dest+"/new"); !errors.Is(err, archive.ErrInvalid) {
		t.Errorf("two top entries as one new name: %v", err)
	}
}
