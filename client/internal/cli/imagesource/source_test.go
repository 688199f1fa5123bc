package imagesource

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sys/unix"
)

func TestCompressionIsToldByContentAndDamageIsRefused(t *testing.T) {
	const entries = "BZh=1 manifest.json=[] d/"
	data := tarOf(t, entries)
	var gz bytes.Buffer
	w := gzip.NewWriter(&gz)
	_, err := w.Write(data)
	check(t, err)
	check(t, w.Close())
	encoder, err := zstd.NewWriter(nil)
	check(t, err)
	xz := exec.Command("xz", "-0")
	xz.Stdin = bytes.NewReader(data)
	xzipped, err := xz.Output()
	check(t, err)
	for _, form := range [][]byte{data, gz.Bytes(), encoder.EncodeAll(data, nil), xzipped} {
		file := filepath.Join(t.TempDir(), "image")
		check(t, os.WriteFile(file, form, 0o644))
		expect(t, describe(Open(t.Context(), file, Options{})), entries)
		expect(t, describe(Read(t.Context(), bytes.NewReader(form), Options{})), entries)
		expect(t, describe(Read(t.Context(), bytes.NewReader(form[:len(form)-5]), Options{})), "error: ")
	}
	expect(t, describe(Read(t.Context(), bytes.NewReader(data[:2*blockSize]), Options{})), "error: cut short")
	expect(t, describe(Read(t.Context(), strings.NewReader("hello"), Options{})), "error: not a tar")
}

func TestCancellingEndsAReadThatBlocks(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	blocked := readerFunc(func([]byte) (int, error) { cancel(); <-t.Context().Done(); return 0, io.EOF })
	expect(t, describe(Read(ctx, blocked, Options{})), "error: context canceled")
}

func TestAFolderKeepsHardLinksAndLeavesOutMountsAndSockets(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) string { return filepath.Join(dir, name) }
	check(t, os.WriteFile(at("a"), []byte("1"), 0o755))
	check(t, os.Link(at("a"), at("b")))
	check(t, os.Symlink("/a", at("l")))
	check(t, unix.Mknod(at("socket"), unix.S_IFSOCK|0o600, 0))
	check(t, os.Mkdir(at("m"), 0o755))
	if err := unix.Mount("tmpfs", at("m"), "tmpfs", 0, ""); err != nil {
		t.Fatalf("mount, which needs root: %v", err)
	}
	defer func() { check(t, unix.Unmount(at("m"), unix.MNT_DETACH)) }()
	check(t, os.WriteFile(at("m/x"), nil, 0o644))
	expect(t, describe(Open(t.Context(), dir, Options{})), "a=1 b<a l>/a m/")
}

func TestSeveralImagesNeedAChoice(t *testing.T) {
	images := map[string]v1.Image{"c:1": imageOf(t, "a=1"), "c:2": imageOf(t, "a=1", "a=2"), "c:3": imageFor(t, "s390x", "a=3")}
	dir := layoutOf(t, images)
	packed, saved := filepath.Join(t.TempDir(), "packed"), filepath.Join(t.TempDir(), "saved")
	check(t, exec.Command("tar", "-cf", packed, "-C", dir, ".").Run())
	tagged := map[name.Tag]v1.Image{}
	for text, image := range images {
		tag, err := name.NewTag(text)
		check(t, err)
		tagged[tag] = image
	}
	check(t, tarball.MultiWriteToFile(saved, tagged))
	for _, path := range []string{dir, packed, saved} {
		expect(t, describe(Open(t.Context(), path, Options{})), "error: holds 2 images")
		expect(t, describe(Open(t.Context(), path, Options{Name: "c:2"})), "a=2")
		expect(t, describe(Open(t.Context(), path, Options{Name: "c:3"})), "error: no image named")
		expect(t, describe(Open(t.Context(), path, Options{Platform: "linux/s390x"})), "a=3")
	}
}

func TestPullLogsInChoosesThePlatformAndChecksLayers(t *testing.T) {
	ours := imageOf(t, "a=1 b=1", ".wh.b=")
	manifest, err := ours.Manifest()
	check(t, err)
	var damaged atomic.Bool
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if damaged.Load() {
			r.URL.Path = strings.Replace(r.URL.Path, manifest.Layers[1].Digest.Hex, manifest.Layers[0].Digest.Hex, 1)
		}
		handler.ServeHTTP(w, r)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	ref, err := name.ParseReference(host + "/contest:1")
	check(t, err)
	entry := func(image v1.Image, arch string) mutate.IndexAddendum {
		return mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}}
	}
	index := mutate.AppendManifests(empty.Index, entry(imageFor(t, "s390x", "a=3"), "s390x"), entry(ours, runtime.GOARCH))
	check(t, remote.WriteIndex(ref, index, remote.WithAuth(&authn.Basic{Username: "judge", Password: "secret"})))

	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("DOCKER_CONFIG", home)
	login := func(password string) {
		text := fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, host, base64.StdEncoding.EncodeToString([]byte("judge:"+password)))
		check(t, os.WriteFile(filepath.Join(home, "config.json"), text, 0o600))
	}
	login("wrong")
	expect(t, describe(Pull(t.Context(), ref.String(), Options{})), "error: 401")
	login("secret")
	expect(t, describe(Pull(t.Context(), ref.String(), Options{})), "a=1")
	expect(t, describe(Pull(t.Context(), ref.String(), Options{Platform: "linux/s390x"})), "a=3")
	damaged.Store(true)
	expect(t, describe(Pull(t.Context(), ref.String(), Options{})), "error: layer 2 of 2")
}
