package imagesource

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	ocilayout "github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tarOf packs entries written as "dir/", "file=text", "symlink>target" and "hardlink<target".
func tarOf(t *testing.T, entries string) []byte {
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	for entry := range strings.FieldsSeq(entries) {
		header, text := &tar.Header{Name: entry, Typeflag: tar.TypeDir, Mode: 0o755}, ""
		if at := strings.IndexAny(entry, "=><"); at >= 0 {
			header.Name = entry[:at]
			header.Typeflag = map[byte]byte{'=': tar.TypeReg, '>': tar.TypeSymlink, '<': tar.TypeLink}[entry[at]]
			if header.Typeflag == tar.TypeReg {
				text = entry[at+1:]
			} else {
				header.Linkname = entry[at+1:]
			}
		}
		header.Size = int64(len(text))
		check(t, w.WriteHeader(header))
		_, err := io.WriteString(w, text)
		check(t, err)
	}
	check(t, w.Close())
	return buf.Bytes()
}

// describe is the reverse of tarOf. A failure is "error: " and its message.
func describe(source *Source, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	defer source.Close()
	var entries []string
	for r := tar.NewReader(source); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return strings.Join(entries, " ")
		} else if err != nil {
			return "error: " + err.Error()
		}
		text, _ := io.ReadAll(r) // Next repeats an error
		mark := map[byte]string{tar.TypeDir: "/", tar.TypeReg: "=", tar.TypeSymlink: ">", tar.TypeLink: "<"}[header.Typeflag]
		entries = append(entries, strings.TrimSuffix(header.Name, "/")+mark+header.Linkname+string(text))
	}
}

// expect takes "error: " and a part of the message for a failure.
func expect(t *testing.T, got, want string) {
	t.Helper()
	part, failure := strings.CutPrefix(want, "error: ")
	if matches := failure && strings.HasPrefix(got, "error: ") && strings.Contains(got, part); !matches && got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func imageFor(t *testing.T, arch string, layers ...string) v1.Image {
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch})
	check(t, err)
	for _, entries := range layers {
		data := tarOf(t, entries)
		l, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil })
		check(t, err)
		image, err = mutate.AppendLayers(image, l)
		check(t, err)
	}
	return image
}

func imageOf(t *testing.T, layers ...string) v1.Image { return imageFor(t, runtime.GOARCH, layers...) }

func layoutOf(t *testing.T, images map[string]v1.Image) string {
	dir := filepath.Join(t.TempDir(), "layout")
	l, err := ocilayout.Write(dir, empty.Index)
	check(t, err)
	for name, image := range images {
		check(t, l.AppendImage(image, ocilayout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": name})))
	}
	return dir
}
