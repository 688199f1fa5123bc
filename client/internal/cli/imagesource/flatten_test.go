package imagesource

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

func TestLayersFlattenToWhatAContainerSees(t *testing.T) {
	for name, c := range map[string]struct{ layers, want string }{
		"later file wins":         {"a=1 b=1 | ./a=2", "a=2 b=1"},
		"whiteout":                {"a=1 d/ d/x=1 k=1 | .wh.a= .wh.d=", "k=1"},
		"whiteout, then again":    {"d/ d/x=1 | .wh.d= | d/ d/y=2", "d/ d/y=2"},
		"whiteout of own layer":   {"a=1 | a=2 .wh.a=", "a=2"},
		"opaque":                  {"d/ d/s/ d/s/x=1 k=1 | d/ d/y=2 d/.wh..wh..opq=", "d/ d/y=2 k=1"},
		"opaque root":             {"a=1 | .wh..wh..opq= b=2", "b=2"},
		"opaque over a link":      {"u/ u/x=1 l>u | l/ l/.wh..wh..opq= l/y=2", "l/ l/y=2 u/ u/x=1"},
		"hard link down":          {"a=1 | b<a", "a=1 b<a"},
		"hard link, target gone":  {"a=1 b<a | .wh.a=", "b=1"},
		"hard link, target new":   {"a=1 b<a | a=2", "a=2 b=1"},
		"file over directory":     {"d/ d/x=1 | d=2", "d=2"},
		"directory over file":     {"d/ d/x=1 | d=2 | d/ d/y=3", "d/ d/y=3"},
		"link over directory":     {"l/ l/x=1 | l>u u/", "l>u u/"},
		"file over link":          {"a=1 l>a | l=2", "a=1 l=2"},
		"through a link":          {"u/ l>/u | l/x=1", "l>/u u/ u/x=1"},
		"link above the root":     {"u/ l>../../u | l/x=1", "l>../../u u/ u/x=1"},
		"missing parents":         {"/a/b/c=1", "a/ a/b/ a/b/c=1"},
		"dot dot":                 {"../a=1", `error: contains ".."`},
		"hard link to nothing":    {"b<a", "error: not a file of the image"},
		"hard link to the parent": {"d/ d/b<d", "error: not a file of the image"},
		"loop":                    {"l>l | l/x=1", "error: too many levels"},
		"below a file":            {"a=1 | a/x=1", "error: not a directory"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := layoutOf(t, map[string]v1.Image{"x": imageOf(t, strings.Split(c.layers, "|")...)})
			expect(t, describe(Open(t.Context(), dir, Options{})), c.want)
		})
	}
}

// This is the reason for having a flattener of our own.
func TestTheLibraryGivesAHardLinkALaterLayersContent(t *testing.T) {
	r := mutate.Extract(imageOf(t, "a=1 b<a", "a=2"))
	expect(t, describe(&Source{Reader: r, closer: func() { _ = r.Close() }}, nil), "a=2 b<a")
}

func TestALayerWithOtherContentIsRefused(t *testing.T) {
	image := imageOf(t, "a=1", "b=2")
	dir := layoutOf(t, map[string]v1.Image{"x": image})
	manifest, err := image.Manifest()
	check(t, err)
	// The second has the right content, but is not the blob that the manifest names.
	for _, entries := range []string{"b=3", "b=2"} {
		check(t, os.WriteFile(filepath.Join(dir, blobName(manifest.Layers[1].Digest)), tarOf(t, entries), 0o644))
		expect(t, describe(Open(t.Context(), dir, Options{})), "error: but should be "+manifest.Layers[1].Digest.String())
	}
}

func TestAFailurePartWayDoesNotEndTheTar(t *testing.T) {
	failure := errors.New("disk gone")
	r, stop := produceTar(t.Context(), func(w *tar.Writer) error {
		return errors.Join(w.WriteHeader(&tar.Header{Name: "d/"}), failure)
	})
	defer stop()
	if data, err := io.ReadAll(r); !errors.Is(err, failure) || bytes.HasSuffix(data, make([]byte, blockSize)) {
		t.Errorf("got %d bytes and %v", len(data), err)
	}
}
