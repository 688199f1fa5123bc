package image

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/rootfs"
)

func TestTheDigestIsOfTheContentAlone(t *testing.T) {
	s := open(t, Options{})
	plain := []member{reg("bin/a", 0o755, "x"), reg("bin/b", 0o755, "x"), other(tar.TypeSymlink, "l", "/bin")}
	img := add(t, s, archive(t, plain...))
	// Records hold digests, so a new daemon must arrive at the same ones.
	if img.Digest != "sha256:2da174730deeafe642a731a3d0022df9a98578d6d82b2e33ea6f0887adca10fe" {
		t.Errorf("the digest has changed to %s", img.Digest)
	}
	owned := reg("/bin/b", 0o6775, "x")
	owned.Uid, owned.ModTime, owned.PAXRecords = 7, time.Now(), map[string]string{"SCHILY.xattr.user.a": "b"}
	same := add(t, s, archive(t, plain[2], other(tar.TypeLink, "./bin/a", "bin/b"), owned, other(tar.TypeDir, "bin/", ""),
		other(tar.TypeSymlink, "dev", "/etc"), reg("tmp/junk", 0o644, "y"), other(tar.TypeFifo, "run/fifo", "")))
	if same.Digest != img.Digest || !same.ImportedAt.Equal(img.ImportedAt) {
		t.Errorf("the same tree is both %v and %v", img, same)
	}
	for _, first := range []member{reg("bin/a", 0o644, "x"), reg("bin/a", 0o700, "x"), reg("bin/a", 0o755, "y"), reg("bin/c", 0o755, "x")} {
		add(t, s, archive(t, first, plain[1], plain[2]))
	}
	wantTrees(t, s, 5)
}

func TestPythonSourcesKeepTheTimeThatTheirCompiledFilesExpect(t *testing.T) {
	const compiledAt = 1_700_000_000
	head := string(binary.LittleEndian.AppendUint32([]byte("\xa7\r\r\n\x00\x00\x00\x00"), compiledAt)) + "size"
	for archived, want := range map[int64]int64{compiledAt: compiledAt, compiledAt + 1: compiledAt, compiledAt + 9: fixedTime} {
		s, source := open(t, Options{}), reg("lib/a.py", 0o644, "pass")
		source.ModTime = time.Unix(archived, 0)
		img := add(t, s, archive(t, source, other(tar.TypeLink, "lib/b.py", "lib/a.py"), reg("lib/__pycache__/a.cpython-311.pyc", 0o644, head)))
		for name, want := range map[string]int64{"a.py": want, "b.py": fixedTime} {
			info, err := os.Stat(filepath.Join(s.tree(img.Digest), "lib", name))
			must(t, err)
			if got := info.ModTime().Unix(); got != want {
				t.Errorf("archived at %d, %s has the time %d, want %d", archived, name, got, want)
			}
		}
		add(t, s, exported(t, s, img))
		wantTrees(t, s, 1)
	}
}

func TestABadArchiveIsRefusedAndLeavesNothing(t *testing.T) {
	s, outside := open(t, Options{MaxSize: 1000, MaxEntries: 80}), t.TempDir()
	must(t, os.WriteFile(outside+"/f", []byte("kept"), 0o600))
	link, f := other(tar.TypeSymlink, "l", outside), reg("f", 0o644, "x")
	for _, c := range []struct {
		code api.ErrorCode
		text string
		data []byte
	}{
		{api.CodeInvalidRequest, `".."`, archive(t, reg("a/../../f", 0o644, "x"))},
		{api.CodeInvalidRequest, "cannot hold", archive(t, link, reg("l/f", 0o644, "x"))},
		{api.CodeInvalidRequest, "twice", archive(t, other(tar.TypeSymlink, "f", outside+"/f"), f)},
		{api.CodeInvalidRequest, "twice", archive(t, link, other(tar.TypeDir, "l", ""))},
		{api.CodeInvalidRequest, "twice", archive(t, other(tar.TypeSymlink, ".", outside))},
		{api.CodeInvalidRequest, "hard link", archive(t, link, other(tar.TypeLink, "h", "l/f"))},
		{api.CodeInvalidRequest, "hard link", archive(t, other(tar.TypeLink, "h", "../../index.json"))},
		{api.CodeInvalidRequest, "hard link", archive(t, other(tar.TypeLink, "a", "b"), other(tar.TypeLink, "b", "a"))},
		{api.CodeInvalidRequest, "holds nothing", archive(t)},
		{api.CodeInvalidRequest, "goes on", slices.Concat(archive(t, f), archive(t, link))},
		{api.CodeInvalidRequest, "uncompressed", bytes.Repeat([]byte("\x1f\x8b"), 600)},
		{api.CodeTooLarge, "max_size", archive(t, f, reg("g", 0o644, strings.Repeat("x", 1000)))[:1536]},
		{api.CodeTooLarge, "max_entries", archive(t, reg(strings.Repeat("a/", 50)+"f", 0, ""), reg(strings.Repeat("b/", 50)+"f", 0, ""))},
		{api.CodeTooLarge, "deep", archive(t, reg(strings.Repeat("a/", 64)+"f", 0, ""))},
		{api.CodeTooLarge, "a name of", archive(t, reg(strings.Repeat("a", 256), 0, ""))},
		{api.CodeTooLarge, "a path of", archive(t, reg(strings.Repeat(strings.Repeat("a", 200)+"/", 6)+"f", 0, ""))},
	} {
		_, err := s.Import(t.Context(), bytes.NewReader(c.data), "t")
		wantRefusal(t, err, c.code, c.text)
		wantTrees(t, s, 0)
	}
	if content, err := os.ReadFile(outside + "/f"); string(content) != "kept" {
		t.Errorf("the file outside holds %q (%v)", content, err)
	}
}

func TestAnArchiveCutAnywhereIsRefused(t *testing.T) {
	s, data := open(t, Options{}), archive(t, reg("a", 0o644, strings.Repeat("x", 600)), reg("b", 0o644, ""))
	for end := 0; end < len(data); end += 128 {
		_, err := s.Import(t.Context(), bytes.NewReader(data[:end]))
		wantRefusal(t, err, api.CodeInvalidRequest, "cut short")
	}
	wantTrees(t, s, 0)
}

func TestHolesCountTowardsTheSize(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.WriteFile(dir+"/f", nil, 0o644), os.Truncate(dir+"/f", 1<<20)))
	for _, format := range []string{"gnu", "posix"} {
		data, err := exec.Command("tar", "--sparse", "--format="+format, "-C", dir, "-c", "f").Output()
		must(t, err)
		_, err = open(t, Options{MaxSize: api.MiB - 1}).Import(t.Context(), bytes.NewReader(data))
		wantRefusal(t, err, api.CodeTooLarge, "max_size")
		if img := add(t, open(t, Options{MaxSize: api.MiB}), data); img.Size != api.MiB {
			t.Errorf("%s: the image has %v", format, img.Size)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	f.Add(archive(f, reg("bin/su", 0o4777, "x"), other(tar.TypeLink, "h", "bin/su"), other(tar.TypeChar, "null", ""), reg("\xff", 0o600, "")))
	f.Add(archive(f, other(tar.TypeSymlink, "proc", "/"), other(tar.TypeSymlink, "l", ".."), other(tar.TypeLink, "h", "l")))
	f.Add(archive(f, other(tar.TypeSymlink, "l", "../../.."), reg("l/f", 0o644, "x")))
	f.Add(archive(f, reg(strings.Repeat("long/", 60)+"a.py", 0o644, "x"), other(tar.TypeDir, "long", "")))
	f.Fuzz(func(t *testing.T, data []byte) {
		s := open(t, Options{MaxSize: api.MiB, MaxEntries: 100})
		img, err := s.Import(t.Context(), bytes.NewReader(data))
		if beside, _ := os.ReadDir(filepath.Dir(s.dir)); len(beside) != 1 {
			t.Errorf("beside the store lie %v", beside)
		}
		if _, refused := errors.AsType[*api.Error](err); refused {
			wantTrees(t, s, 0)
			return
		}
		must(t, err)
		tree := s.tree(img.Digest)
		must(t, filepath.Walk(tree, func(path string, info fs.FileInfo, err error) error {
			must(t, err)
			mountPoint := filepath.Dir(path) == tree && slices.Contains(rootfs.MountPoints(), info.Name())
			if mode := info.Mode(); mode.Type() != fs.ModeSymlink && mode&^(fs.ModeDir|0o555) != 0 || mountPoint && !mode.IsDir() {
				t.Errorf("%q has the mode %v", path, mode)
			}
			return nil
		}))
		wantSameAfterExport(t, s, img)
	})
}
