package selftest_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/monitortest"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/selftest"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runOn runs the self-test in real boxes whose root has the given paths.
func runOn(t *testing.T, paths []string) ([]string, error) {
	files, err := store.Open(t.TempDir(), store.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, files.Close()) })
	return selftest.Run(t.Context(), monitortest.Start(t, func(plan *protocol.Plan) { plan.Paths = paths }), files)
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
