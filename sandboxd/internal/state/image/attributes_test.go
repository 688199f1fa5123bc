package image

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func (m member) owned(uid, gid int, mode int64) member {
	m.Uid, m.Gid, m.Mode = uid, gid, mode
	return m
}

// storedAttributes has a bar in place of each NUL.
func storedAttributes(t testing.TB, s *Store, img api.Image) string {
	t.Helper()
	held, err := s.Acquire(string(img.Digest))
	must(t, err)
	defer held.Release()
	f, err := held.Attributes()
	if must(t, err); f == nil {
		return "none"
	}
	text, err := io.ReadAll(f)
	must(t, errors.Join(err, f.Close()))
	return strings.ReplaceAll(string(text), "\x00", "|")
}

func wantAttributes(t testing.TB, s *Store, img api.Image, want string) {
	t.Helper()
	if got := storedAttributes(t, s, img); got != want {
		t.Errorf("the attributes are\n%q, want\n%q", got, want)
	}
}

func wantSameAfterExport(t testing.TB, s *Store, img api.Image) {
	t.Helper()
	elsewhere := open(t, Options{})
	if again := add(t, elsewhere, exported(t, s, img)); again.Digest != img.Digest {
		t.Fatalf("%s was exported as %s", img.Digest, again.Digest)
	}
	wantAttributes(t, elsewhere, img, storedAttributes(t, s, img))
}

func TestOwnersAndModesAreKeptBesideTheTree(t *testing.T) {
	s := open(t, Options{})
	img := add(t, s, archive(t,
		other(tar.TypeDir, "./", "").owned(5, 5, 0o700), reg("tmp/junk", 0o644, ""), other(tar.TypeFifo, "fifo", ""),
		other(tar.TypeLink, "a", "bin/su").owned(9, 9, 0o600), reg("./bin/su", 0, "x").owned(0, 42, 0o106755),
		reg("db/a b\n", 0, "").owned(101, 104, 0o600), other(tar.TypeDir, "db/", "").owned(101, 104, 0o3770),
		reg("db.conf", 0, "").owned(65535, -1, 0o644), other(tar.TypeSymlink, "-l", "db").owned(7, 1<<30, 0)))
	wantAttributes(t, s, img, "7 65534 777 -l|0 42 6755 a|0 0 755 bin|0 42 6755 bin/su|101 104 3770 db|65534 65534 644 db.conf|101 104 600 db/a b\n|")
	wantSameAfterExport(t, s, img)
}

func TestALaterImportReplacesAttributesUnlessItHasNone(t *testing.T) {
	s := open(t, Options{})
	img := add(t, s, archive(t, reg("a", 0o555, "x"), other(tar.TypeLink, "b", "a"), other(tar.TypeSymlink, "l", "a")))
	wantAttributes(t, s, img, "none")
	wantSameAfterExport(t, s, img)
	bare := exported(t, s, img)
	add(t, s, archive(t, reg("a", 0o755, "x"), other(tar.TypeLink, "b", "a"), other(tar.TypeSymlink, "l", "a")))
	wantAttributes(t, s, img, "0 0 755 a|0 0 755 b|0 0 777 l|")
	// The tree still has one inode for both.
	add(t, s, archive(t, reg("a", 0o4755, "x"), reg("b", 0, "x").owned(1, 2, 0o775), other(tar.TypeSymlink, "l", "a")))
	add(t, s, bare)
	wantTrees(t, s, 1)
	wantAttributes(t, s, img, "0 0 4755 a|1 2 775 b|0 0 777 l|")
	wantSameAfterExport(t, s, img)
}

func TestWrongAttributesNeverExportAsAnotherImage(t *testing.T) {
	s, elsewhere := open(t, Options{}), open(t, Options{})
	img := add(t, s, archive(t, reg("f", 0o644, "x")))
	must(t, os.WriteFile(s.attributesFile(img.Digest), []byte("1 2 700 f\x00"), 0o600))
	add(t, elsewhere, exported(t, s, img))
	wantAttributes(t, elsewhere, img, "1 2 444 f|")
	held, err := s.Acquire(string(img.Digest))
	must(t, err)
	for _, text := range []string{"1 2 644 f", "1 2 f\x00", "x 2 644 f\x00", "1 2 10644 f\x00"} {
		must(t, os.WriteFile(s.attributesFile(img.Digest), []byte(text), 0o600))
		if err := held.Export(io.Discard); err == nil || !strings.Contains(err.Error(), "attributes are damaged") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestAttributesLastAsLongAsTheirImage(t *testing.T) {
	s := open(t, Options{})
	kept := add(t, s, archive(t, reg("f", 0o644, "a")))
	wantOnlyKept := func() {
		t.Helper()
		if files, err := os.ReadDir(s.attributesDir()); len(files) != 1 {
			t.Errorf("there are %v (%v)", files, err)
		}
		wantAttributes(t, s, kept, "0 0 644 f|")
	}
	add(t, s, archive(t, reg("f", 0o644, "b")), "gone")
	must(t, s.Remove("gone", false))
	wantOnlyKept()
	for _, name := range []string{"new-1", strings.Repeat("0", 64)} { // As a crash leaves them.
		must(t, os.WriteFile(filepath.Join(s.attributesDir(), name), nil, 0o600))
	}
	s, err := Open(s.dir, s.trees, Options{})
	must(t, err)
	wantOnlyKept()

	// As an older daemon leaves the store.
	must(t, os.RemoveAll(s.attributesDir()))
	s, err = Open(s.dir, s.trees, Options{})
	must(t, err)
	wantAttributes(t, s, kept, "none")
	add(t, s, archive(t, reg("f", 0o644, "a")))
	wantOnlyKept()
}

func TestABackupHasTheAttributesAndASealedTree(t *testing.T) {
	s, restored := open(t, Options{}), open(t, Options{})
	img := add(t, s, archive(t, reg("su", 0, "x").owned(1, 2, 0o4755)))
	bare := add(t, s, archive(t, reg("f", 0o444, "x")))
	var backup bytes.Buffer
	w := tar.NewWriter(&backup)
	_, err := s.Archive(w, "images")
	must(t, errors.Join(err, w.Close()))
	unpack := exec.Command("tar", "-x", "-C", filepath.Dir(restored.dir))
	unpack.Stdin = &backup
	must(t, unpack.Run())
	restored, err = Open(restored.dir, restored.trees, Options{})
	must(t, err)
	wantAttributes(t, restored, img, "1 2 4755 su|")
	wantAttributes(t, restored, bare, "none")
	info, err := os.Stat(filepath.Join(restored.tree(img.Digest), "su"))
	if must(t, err); info.Mode() != 0o555 {
		t.Errorf("the restored file has the mode %v", info.Mode())
	}
}
