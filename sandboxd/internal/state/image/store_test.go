package image

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func TestTagsMoveAndOutliveTheStore(t *testing.T) {
	s := open(t, Options{})
	a := add(t, s, archive(t, reg("f", 0o644, "a")), "contest:2026", "old")
	b := add(t, s, archive(t, reg("f", 0o644, "b")))
	_, err := s.Tag(digits(b.Digest)[:12], "contest:2026")
	must(t, err)
	for _, tag := range []string{"", "Upper", "../x", "a:b:c", "sha256:ab", "0123456789ab", strings.Repeat("x", 129)} {
		_, err := s.Tag("old", tag)
		wantRefusal(t, err, api.CodeInvalidRequest, "tag")
	}
	_, err = s.Get(digits(b.Digest)[:11])
	wantRefusal(t, err, api.CodeNotFound, "no image")

	// As a crash before the index is written leaves it.
	must(t, os.MkdirAll(filepath.Join(s.treesDir(), strings.Repeat("0", 64), "bin"), 0o700))
	s, err = Open(s.dir, s.trees, Options{})
	must(t, err)
	a.Tags, b.Tags = []string{"old"}, []string{"contest:2026"}
	if got := s.List(); !reflect.DeepEqual(got, []api.Image{b, a}) {
		t.Errorf("the store lists %v", got)
	}
	wantTrees(t, s, 2)
}

func TestAnAmbiguousPrefixIsRefused(t *testing.T) {
	s := &Store{images: []api.Image{{Digest: "sha256:0123456789ab0"}, {Digest: "sha256:0123456789ab1"}}}
	_, err := s.Get("0123456789ab")
	wantRefusal(t, err, api.CodeInvalidRequest, "both")
}

func TestRemovalWaitsForWorkAndRecords(t *testing.T) {
	var removed []api.ImageDigest
	s := open(t, Options{
		Needed:   func(api.ImageDigest) (int, error) { return 3, nil },
		OnRemove: func(digest api.ImageDigest) { removed = append(removed, digest) },
	})
	img := add(t, s, archive(t, reg("f", 0o644, "a")), "a")
	first, err := s.Acquire("a")
	must(t, err)
	second, err := s.Acquire("a")
	must(t, err)
	first.Release()
	first.Release()
	wantRefusal(t, s.Remove("a", true), api.CodeInUse, "running or queued")
	second.Release()
	wantRefusal(t, s.Remove("a", false), api.CodeInUse, "records (3)")

	s.opts.Needed = func(api.ImageDigest) (int, error) {
		h, err := s.Acquire("a") // Work that comes and goes during the count.
		must(t, err)
		h.Release()
		return 0, nil
	}
	wantRefusal(t, s.Remove("a", false), api.CodeInUse, "running or queued")
	must(t, s.Remove("a", true))
	wantTrees(t, s, 0)
	if !slices.Equal(removed, []api.ImageDigest{img.Digest}) {
		t.Errorf("OnRemove heard of %v", removed)
	}
}

func TestAnImportLeavesTheReserve(t *testing.T) {
	s := open(t, Options{Room: func() (api.Size, error) { return 3, nil }})
	_, err := s.Import(t.Context(), bytes.NewReader(archive(t, reg("f", 0o644, "four"))))
	wantRefusal(t, err, api.CodeDiskFull, "no room")
	wantTrees(t, s, 0)
}

func TestAnUnreadableIndexCostsNoImage(t *testing.T) {
	s := open(t, Options{})
	add(t, s, archive(t, reg("f", 0o644, "a")))
	path := filepath.Join(s.dir, indexName)
	for content, want := range map[string]string{`{"format":2}`: "newer", "{": "damaged", "{}": "damaged", "": "missing"} {
		must(t, os.WriteFile(path, []byte(content), 0o600))
		if content == "" {
			must(t, os.Remove(path))
		}
		if _, err := Open(s.dir, s.trees, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the index %q gives %v, want %q", content, err, want)
		}
		wantTrees(t, s, 1)
	}
}
