package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/config"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

type files = map[string]api.Source

var absent = api.FileID("sha256:" + strings.Repeat("0", 64))

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T, maxFile api.Size) *store.Store {
	s, err := store.Open(t.TempDir(), store.Options{MaxFile: maxFile})
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// newRunner returns one that can prepare, which needs no boxes.
func newRunner(t *testing.T) *Runner {
	policies := Policies{"compile": "", "default": "", "strict": ""}
	return &Runner{Store: newStore(t, 0), Policies: policies, Limits: config.Default().Limits}
}

func wantRefusal(t *testing.T, err error, code api.ErrorCode, field string) {
	t.Helper()
	got, ok := errors.AsType[*api.Error](err)
	if !ok || got.Code != code || got.Field != field || !strings.HasPrefix(got.Message, field+": ") {
		t.Errorf("got %#v, want %s at %s", err, code, field)
	}
}

func TestBadRequestsAreRefusedByField(t *testing.T) {
	const bad, large, unknown = api.CodeInvalidRequest, api.CodeTooLarge, api.CodeNotFound
	text, long := api.Text(""), strings.Repeat("x", int(api.MaxArgBytes))
	r := newRunner(t)
	for _, c := range []struct {
		code  api.ErrorCode
		field string
		run   api.Run
	}{
		{bad, "argv", api.Run{Argv: []string{}}},
		{bad, "argv[0]", api.Run{Argv: []string{""}}},
		{bad, "argv[1]", api.Run{Argv: []string{"a", "b\x00"}}},
		{bad, "argv", api.Run{Argv: slices.Repeat([]string{"a"}, api.MaxArgs+1)}},
		{large, "argv", api.Run{Argv: []string{long}}},
		{large, "env", api.Run{Env: map[string]string{"A": long}}},
		{bad, `env["A=B"]`, api.Run{Env: map[string]string{"A=B": ""}}},
		{bad, `env[""]`, api.Run{Env: map[string]string{"": "x"}}},
		{bad, `env["A"]`, api.Run{Env: map[string]string{"A": "\x00"}}},
		{bad, "stdin", api.Run{Stdin: api.Source{Text: new(""), ID: absent}}},
		{bad, "stdin", api.Run{Stdin: text.AsExecutable()}},
		{bad, "stdin", api.Run{Stdin: api.Stored("sha256:../x")}},
		{unknown, "stdin.id", api.Run{Stdin: api.Stored(absent)}},
		{unknown, `files["a"].id`, api.Run{Files: files{"a": api.Stored(absent)}}},
		{bad, `files["a"]`, api.Run{Files: files{"a": {}}}},
		{bad, `files["../a"]`, api.Run{Files: files{"../a": text}}},
		{bad, `files["/a"]`, api.Run{Files: files{"/a": text}}},
		{bad, `files["a\x00"]`, api.Run{Files: files{"a\x00": text}}},
		{bad, `files["a/b/c"]`, api.Run{Files: files{"a": text, "a.c": text, "a/b/c": text}}},
		{bad, "collect[0]", api.Run{Collect: []string{""}}},
		{bad, "collect[0]", api.Run{Collect: []string{long[:256]}}},
		{bad, "collect[0]", api.Run{Collect: []string{strings.Repeat("a/", api.MaxNameDepth) + "a"}}},
		{bad, "collect[2]", api.Run{Collect: []string{"a", "b", "a"}}},
		{bad, "collect", api.Run{Collect: make([]string, api.MaxFiles+1)}},
		{bad, "limits.cpu_ms", api.Run{Limits: api.Limits{CPU: -1}}},
		{bad, "seccomp", api.Run{Seccomp: "none"}},
		{bad, "tenant", api.Run{Tenant: "a\nb"}},
		{bad, "tenant", api.Run{Tenant: long[:api.MaxTenantBytes+1]}},
		{bad, "priority", api.Run{Priority: "urgent"}},
	} {
		if c.run.Argv == nil {
			c.run.Argv = []string{"a"}
		}
		_, err := r.Prepare(&c.run)
		wantRefusal(t, err, c.code, c.field)
	}
}

func TestARequestAtTheBoundsIsAccepted(t *testing.T) {
	job, err := newRunner(t).Prepare(&api.Run{
		Argv:    []string{"a", "", strings.Repeat("x", int(api.MaxArgBytes)-4)},
		Stdin:   api.Source{Base64: []byte{}},
		Files:   files{"a b/ü": api.Text(""), "a": api.Text(""), "..a": api.Text("")},
		Collect: []string{strings.Repeat("x", 255), strings.Repeat("a/", api.MaxNameDepth-1) + "a"},
		Tenant:  "équipe 7",
	})
	must(t, err)
	job.Close()
}

func TestStoredFilesArePinnedOnlyWhileAJobLives(t *testing.T) {
	r := newRunner(t)
	file, err := r.Store.Put(strings.NewReader("input"))
	must(t, err)
	_, err = r.Prepare(&api.Run{Argv: []string{"a"}, Stdin: api.Stored(file.ID), Files: files{"a": api.Stored(absent)}})
	wantRefusal(t, err, api.CodeNotFound, `files["a"].id`)

	job, err := r.Prepare(&api.Run{Argv: []string{"a"}, Stdin: api.Stored(file.ID)})
	must(t, err)
	if err := r.Store.Delete(file.ID); !errors.Is(err, store.ErrInUse) {
		t.Fatalf("deleting a waiting job's input: %v", err)
	}
	job.Close()
	must(t, r.Store.Delete(file.ID))
}

func TestOnlyCopiesCountTowardsTheBoundOnFiles(t *testing.T) {
	r := newRunner(t)
	file, err := r.Store.Put(strings.NewReader(strings.Repeat("x", int(api.MiB))))
	must(t, err)
	prepare := func(writable bool) error {
		many := files{}
		for i := range maxCopiedBytes/api.MiB + 1 {
			many[fmt.Sprint(int(i))] = api.Source{ID: file.ID, Writable: writable}
		}
		_, err := r.Prepare(&api.Run{Argv: []string{"a"}, Files: many})
		return err
	}
	must(t, prepare(false))
	wantRefusal(t, prepare(true), api.CodeTooLarge, "files")
}

func TestEnvReplacesAndAddsToTheDefaults(t *testing.T) {
	got := environment(&api.Run{Env: map[string]string{"PATH": "/x", "A": "b=c"}})
	paths := slices.DeleteFunc(slices.Clone(got), func(entry string) bool { return !strings.HasPrefix(entry, "PATH=") })
	if !slices.Equal(paths, []string{"PATH=/x"}) || !slices.Contains(got, "A=b=c") || len(got) != len(environment(&api.Run{}))+1 {
		t.Fatalf("got %q", got)
	}
}
