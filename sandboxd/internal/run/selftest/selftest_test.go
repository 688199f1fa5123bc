package selftest

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
	"github.com/sandboxd/sandboxd/seccomp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runOn runs the self-test in real boxes whose root has the given paths.
func runOn(t *testing.T, paths []string) ([]string, error) {
	if os.Geteuid() != 0 {
		t.Fatal("this test builds boxes and needs root")
	}
	closeLater := func(closeIt func() error) { t.Cleanup(func() { must(t, closeIt()) }) }
	tree, err := cgroups.Open(t.Context())
	must(t, err)
	closeLater(tree.Close)
	uids, err := isolate.OpenUIDs(isolate.UIDConfig{})
	must(t, err)
	closeLater(uids.Close)
	root, err := rootfs.New(rootfs.Config{Paths: paths})
	must(t, err)
	closeLater(root.Close)
	files, err := store.Open(t.TempDir(), store.Options{})
	must(t, err)
	closeLater(files.Close)
	pool, err := isolate.NewPool(isolate.Config{Cgroups: tree, UIDs: uids, Log: slog.Default()})
	must(t, err)
	closeLater(pool.Close)
	filter, err := seccomp.Builtin(seccomp.Default)
	must(t, err)
	return Run(t.Context(), pool, files, isolate.Kind{Root: root, Filter: filter})
}

func TestThisHostEnforcesEverything(t *testing.T) {
	got, err := runOn(t, rootfs.DefaultPaths())
	must(t, err)
	want := strings.Fields("memory cpu wall processes output disk seccomp uid no_capabilities namespaces no_network read_only_root")
	if !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
}

func TestARootWithoutAShellIsRefusedWithTheFix(t *testing.T) {
	_, err := runOn(t, []string{"/usr/share"})
	if err == nil || !strings.Contains(err.Error(), "cannot execute") || !strings.Contains(err.Error(), "rootfs.paths") {
		t.Fatalf("got %v", err)
	}
}
