package isolate_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/seccomp"
)

// host is a pool with all that it is made of.
type host struct {
	*isolate.Pool
	uids *isolate.UIDs
	kind isolate.Kind
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMain(m *testing.M) {
	if os.Geteuid() != 0 {
		fmt.Fprintln(os.Stderr, "these tests need root: run make test")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func newHost(t testing.TB) *host {
	t.Helper()
	root := must(rootfs.New(rootfs.Config{Paths: rootfs.DefaultPaths()}))
	tree := must(cgroups.Open(context.Background()))
	uids := must(isolate.OpenUIDs(isolate.UIDConfig{}))
	pool := must(isolate.NewPool(isolate.Config{Cgroups: tree, UIDs: uids, Stock: 2}))
	kind := isolate.Kind{Root: root, Filter: must(seccomp.Builtin(seccomp.Default))}
	if err := pool.Keep(kind); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		err := pool.Close()
		if n := uids.Leased(); n != 0 {
			t.Errorf("%d UIDs are still leased", n)
		}
		if err := errors.Join(err, uids.Close(), tree.Close(), root.Close()); err != nil {
			t.Error(err)
		}
	})
	return &host{pool, uids, kind}
}

func (h *host) shell(script string) isolate.Spec {
	return isolate.Spec{
		Argv: []string{"sh", "-c", script},
		Env:  isolate.DefaultEnv(),
		Limits: isolate.Limits{
			CPU: 20 * time.Second, Wall: time.Minute, MemoryBytes: 64 << 20, Processes: 16,
			OutputBytes: 1 << 20, DiskBytes: 1 << 20, StackBytes: 8 << 20,
		},
	}
}

func (h *host) take(t testing.TB) *isolate.Box {
	t.Helper()
	box := must(h.Take(t.Context(), h.kind))
	t.Cleanup(box.Close)
	return box
}

// run returns the result, and standard output and standard error together.
func (h *host) run(t testing.TB, spec isolate.Spec) (isolate.Result, string) {
	t.Helper()
	var output strings.Builder
	spec.Stdout, spec.Stderr = &output, &output
	box := must(h.Take(t.Context(), h.kind))
	defer box.Close()
	result, err := box.Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return result, output.String()
}
