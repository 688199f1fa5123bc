package imagesource

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// owners lists the entries of a source as "NAME UID:GID MODE".
func owners(t *testing.T, path string) string {
	source, err := Open(t.Context(), path, Options{})
	check(t, err)
	defer source.Close()
	var entries []string
	for r := tar.NewReader(source); ; {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(entries, ", ")
		}
		check(t, err)
		entries = append(entries, fmt.Sprintf("%s %d:%d %o", h.Name, h.Uid, h.Gid, h.Mode))
	}
}

func TestLayersKeepOwnersAndModes(t *testing.T) {
	image := imageOf(t, "db/ db/old=1")
	var upper bytes.Buffer
	w := tar.NewWriter(&upper)
	for _, h := range []tar.Header{
		{Name: "db/", Typeflag: tar.TypeDir, Uid: 101, Gid: 104, Mode: 0o2750},
		{Name: "bin/su", Gid: 42, Mode: 0o6755},
		{Name: "a", Typeflag: tar.TypeLink, Linkname: "bin/su"},
	} {
		check(t, w.WriteHeader(&h))
	}
	check(t, w.Close())
	image, err := mutate.AppendLayers(image, static.NewLayer(upper.Bytes(), types.OCIUncompressedLayer))
	check(t, err)
	expect(t, owners(t, layoutOf(t, map[string]v1.Image{"x": image})),
		"a 0:42 6755, bin 0:0 755, bin/su 0:42 6755, db 101:104 2750, db/old 0:0 755")
}

func TestAFolderKeepsOwnersAndModes(t *testing.T) {
	file := filepath.Join(t.TempDir(), "f")
	check(t, os.WriteFile(file, nil, 0o600))
	uid, gid := os.Geteuid(), os.Getegid()
	if uid == 0 {
		uid, gid = 101, 104
	}
	check(t, errors.Join(os.Chown(file, uid, gid), os.Chmod(file, os.ModeSetuid|0o750)))
	expect(t, owners(t, filepath.Dir(file)), fmt.Sprintf("f %d:%d 4750", uid, gid))
}
