package problem_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/problem"
)

var _ problem.Daemon = (*client.Client)(nil)

const (
	current = "problem_format_version: 2025-09\n"
	scoring = current + "type: scoring\n"
)

// files is a package. Content that begins with "-> " is a link.
type files map[string]string

// with returns f and a test for each name.
func (f files) with(tests ...string) files {
	all := maps.Clone(f)
	for _, name := range tests {
		all[name+".in"], all[name+".ans"] = "1 2\n", "3\n"
	}
	return all
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func mentions(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func (f files) folder(t testing.TB) string {
	dir := t.TempDir()
	for name, content := range f {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(target, name))
		} else {
			must(t, os.WriteFile(name, []byte(content), 0o644))
		}
	}
	return dir
}

func (f files) zip(t testing.TB) string {
	var buf bytes.Buffer
	z := zip.NewWriter(&buf)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, NonUTF8: true}
		content, isLink := strings.CutPrefix(f[name], "-> ")
		if isLink {
			header.SetMode(os.ModeSymlink | 0o777)
		}
		w, err := z.CreateHeader(header)
		must(t, err)
		_, err = io.WriteString(w, content)
		must(t, err)
	}
	must(t, z.Close())
	name := filepath.Join(t.TempDir(), "p.zip")
	must(t, os.WriteFile(name, buf.Bytes(), 0o644))
	return name
}

func load(t testing.TB, path string) (*problem.Package, api.Problem) {
	t.Helper()
	p, err := problem.Open(path)
	must(t, err)
	t.Cleanup(func() { _ = p.Close() })
	prob, err := p.Problem(t.Context(), &daemon{})
	must(t, err)
	return p, prob
}

func testNames(prob api.Problem) (names []string) {
	for _, test := range prob.Tests {
		names = append(names, test.Name)
	}
	return names
}

// daemon stores files in memory, and judges with a function.
type daemon struct {
	stored  map[api.FileID][]byte
	uploads int
	judge   func(api.Submission) *api.Report
}

func (*daemon) Status(context.Context) (*api.HostStatus, error) {
	return &api.HostStatus{Maximums: api.Limits{Memory: 1024 * api.MiB}}, nil
}

func (*daemon) Languages(context.Context) ([]api.Language, error) {
	return []api.Language{
		{ID: "c", Name: "C", Extensions: []string{".c"}, Available: true},
		{ID: "cpp", Name: "C++", Extensions: []string{".cpp", ".cc", ".C"}, Available: true},
		{ID: "cpp17", Name: "C++17", Extensions: []string{".cpp", ".cc", ".C"}, Available: true},
		{ID: "java", Name: "Java", Extensions: []string{".java"}, Available: true},
		{ID: "python", Name: "Python", Extensions: []string{".py"}, Available: true},
		{ID: "perl", Name: "Perl", Extensions: []string{".pl"}, Available: true},
		{ID: "prolog", Name: "Prolog", Extensions: []string{".pl"}, Available: true},
		{ID: "awk", Name: "AWK", Extensions: []string{".awk"}, Available: true},
		{ID: "go", Name: "Go", Extensions: []string{".go"}, Available: true},
		{ID: "modula2", Name: "Modula-2", Extensions: []string{".mod"}, Available: true},
		{ID: "objc", Name: "Objective-C", Aliases: []string{"objectivec"}, Extensions: []string{".m"}, Available: true},
		{ID: "octave", Name: "Octave", Extensions: []string{".m"}, Available: true},
		{ID: "python2", Name: "Python 2", Extensions: []string{".py", ".py2"}, Available: true},
		{ID: "haskell", Name: "Haskell", Extensions: []string{".hs"}, Install: "apt install ghc"},
	}, nil
}

func (d *daemon) Stat(_ context.Context, id api.FileID) (api.File, error) {
	if _, ok := d.stored[id]; !ok {
		return api.File{}, errors.New("not found")
	}
	return api.File{ID: id}, nil
}

func (d *daemon) Upload(_ context.Context, r io.Reader) (api.File, error) {
	data, err := io.ReadAll(r)
	id := api.FileID(fmt.Sprintf("sha256:%x", sha256.Sum256(data)))
	if d.stored == nil {
		d.stored = map[api.FileID][]byte{}
	}
	d.stored[id] = data
	d.uploads++
	return api.File{ID: id}, err
}

func (d *daemon) Judge(_ context.Context, s api.Submission, _ ...client.SubmitOption) (*api.Report, error) {
	return d.judge(s), nil
}
