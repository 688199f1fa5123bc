package imagebuild

import (
	"archive/tar"
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

var sampleHash = strings.Repeat("ab", 32)

func sampleLock(r *Recipe) (*Lock, string) {
	lock := NewLock(r, Versions{
		Debian: map[string]string{"g++": "4:14.2.0-1", "libstdc++6": "14.2.0~rc1+b2"},
		Conda:  map[string]string{"python": "3.13.1 h1_0_cp313 " + sampleHash, "_x": "1!2.0 0 " + sampleHash},
	}, api.ImageDigest("sha256:"+sampleHash), Files{fileKey("a.b/it's \"\xff\n"): "0123456789ab"})
	var text strings.Builder
	must(0, lock.Write(&text))
	return lock, text.String()
}

func TestALockReadsBackAndNamesNoMirror(t *testing.T) {
	mirrored := strings.Replace(sample, "[conda]", "mirror = 'http://127.0.0.1/debian'\n[conda]\nmirror = 'http://127.0.0.1/conda-forge/'", 1)
	lock, text := sampleLock(must(ParseRecipe([]byte(mirrored))))
	// Neither the mirrors nor the tag decide what is in an image.
	elsewhere := must(ParseRecipe([]byte(strings.Replace(sample, "course", "other", 1))))
	if got := must(ParseLock([]byte(text), elsewhere)); !reflect.DeepEqual(got, lock) || strings.Contains(text, "127.0.0.1") {
		t.Errorf("%s reads as %+v", text, got)
	}
}

func TestALockThatDoesNotFitIsRefused(t *testing.T) {
	recipe := must(ParseRecipe([]byte(sample)))
	_, text := sampleLock(recipe)
	for _, c := range []struct{ old, new, says string }{
		{"format = 1", "format = 2\nnew = 1", "a later sandboxctl"},
		{"'trixie'", "'bookworm'", `debian.suite ["bookworm"], and not ["trixie"]`},
		{"'gcc'", "'make'", "debian.packages"},
		{"python=3.13", "python", "conda.packages"},
		{"'c', ", "", "languages"},
		{"architecture = '", "architecture = 'x", "architecture"},
		{"'14.2.0~rc1+b2'", `"1\nPin-Priority: 1"`, "not a name and a version"},
		{"_x =", "'--channel' =", "not a name, a version"},
		{text[strings.Index(text, "[files]"):], "", "not a whole lock"},
	} {
		_, err := ParseLock([]byte(strings.Replace(text, c.old, c.new, 1)), recipe)
		wantError(t, err, c.says)
	}
}

func TestALockAsksForItsVersionsAndNoOthers(t *testing.T) {
	lock, _ := sampleLock(must(ParseRecipe([]byte(sample))))
	if specs := condaSpecs(lock.Conda); !slices.Equal(specs, []string{"_x==1!2.0=0", "python==3.13.1=h1_0_cp313"}) {
		t.Errorf("conda is asked for %q", specs)
	}
	if pins := aptPins(lock.Debian); !strings.HasPrefix(pins, "Package: g++\nPin: version 4:14.2.0-1\nPin-Priority: 1001\n\n") || !strings.HasSuffix(pins, "-1\n") {
		t.Errorf("apt gets\n%s", pins)
	}
	wantError(t, samePackages("Debian", lock.Debian, map[string]string{"g++": "5", "libstdc++6": lock.Debian["libstdc++6"]}), `changed g++: locked "4:14.2.0-1", got "5"`)
}

func TestAptKeepsTheHostsWayToAMirrorButNotItsTrust(t *testing.T) {
	const proxy = `Acquire::http::Proxy "http://127.0.0.1:3142";`
	got := aptSettings([]string{proxy, `Acquire::AllowInsecureRepositories "1";`, `APT::Get::AllowUnauthenticated "1";`, `DPkg::Pre-Invoke:: "x";`})
	if got != aptSettings(nil)+proxy+"\n" {
		t.Errorf("got\n%s", got)
	}
}

func TestEveryKindOfDifferenceIsNamed(t *testing.T) {
	// A file's content is in its header's Uname.
	list := func(headers ...tar.Header) Files {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		for _, h := range headers {
			h.Size = int64(len(h.Uname))
			must(0, w.WriteHeader(&h))
			must(w.Write([]byte(h.Uname)))
		}
		must(0, w.Close())
		return must(ListFiles(&archive))
	}
	locked := list(tar.Header{Name: "same", Uname: "1", Mode: 0o555}, tar.Header{Name: "copy", Uname: "1", Mode: 0o555}, tar.Header{Name: "content", Uname: "1"},
		tar.Header{Name: "mode", Mode: 0o444}, tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "a"}, tar.Header{Name: "gone/", Typeflag: tar.TypeDir})
	built := list(tar.Header{Name: "same", Uname: "1", Uid: 7, Mode: 0o4755}, tar.Header{Name: "copy", Typeflag: tar.TypeLink, Linkname: "same"}, tar.Header{Name: "content", Uname: "2"},
		tar.Header{Name: "mode", Mode: 0o555}, tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: "b"}, tar.Header{Name: "new\x1b"})
	want := []Difference{{"changed", "/content"}, {"missing", "/gone"}, {"changed", "/link"}, {"changed", "/mode"}, {"added", `/new\x1b`}}
	if got := Compare(locked, built); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
