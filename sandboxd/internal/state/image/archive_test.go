package image

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/statedir"
)

// member is one entry of a test's archive.
type member struct {
	tar.Header
	content string
}

func reg(name string, mode int64, content string) member {
	return member{tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: mode, Size: int64(len(content))}, content}
}

func other(flag byte, name, target string) member {
	return member{Header: tar.Header{Typeflag: flag, Name: name, Linkname: target, Mode: 0o755}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func archive(t testing.TB, members ...member) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, m := range members {
		must(t, w.WriteHeader(&m.Header))
		_, err := w.Write([]byte(m.content))
		must(t, err)
	}
	must(t, w.Close())
	return out.Bytes()
}

func open(t testing.TB, opts Options) *Store {
	t.Helper()
	state, err := os.Open(t.TempDir())
	must(t, err)
	t.Cleanup(func() { _ = state.Close() })
	s, err := Open(filepath.Join(state.Name(), "images"), statedir.Trees{State: state}, opts)
	must(t, err)
	return s
}

func add(t testing.TB, s *Store, data []byte, tags ...string) api.Image {
	t.Helper()
	img, err := s.Import(t.Context(), bytes.NewReader(data), tags...)
	must(t, err)
	return img
}

func exported(t testing.TB, s *Store, img api.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	held, err := s.Acquire(string(img.Digest))
	must(t, err)
	defer held.Release()
	must(t, held.Export(&out))
	return out.Bytes()
}

func wantRefusal(t testing.TB, err error, code api.ErrorCode, text string) {
	t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code || !strings.Contains(refusal.Message, text) {
		t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

func wantTrees(t testing.TB, s *Store, count int) {
	t.Helper()
	trees, err := os.ReadDir(s.treesDir())
	must(t, err)
	if len(trees) != count || len(s.List()) != count {
		t.Errorf("the store has the trees %v and lists %v, want %d", trees, s.List(), count)
	}
}
