package isolate_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/sandboxd/sandboxd/cgroups"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
	"github.com/sandboxd/sandboxd/seccomp"
)

func Example() {
	ctx := context.Background()
	root := must(rootfs.New(rootfs.Config{Paths: rootfs.DefaultPaths()}))
	defer func() { _ = root.Close() }()
	tree := must(cgroups.Open(ctx))
	defer func() { _ = tree.Close() }()
	uids := must(isolate.OpenUIDs(isolate.UIDConfig{}))
	defer func() { _ = uids.Close() }()
	pool := must(isolate.NewPool(isolate.Config{Cgroups: tree, UIDs: uids}))
	defer func() { _ = pool.Close() }()

	box := must(pool.Take(ctx, isolate.Kind{Root: root, Filter: must(seccomp.Builtin(seccomp.Default))}))
	defer box.Close()
	result := must(box.Run(ctx, isolate.Spec{
		Argv:   []string{"uname", "-n"},
		Env:    isolate.DefaultEnv(),
		Stdout: os.Stdout,
		Limits: isolate.Limits{
			CPU: 5 * time.Second, Wall: 30 * time.Second, MemoryBytes: 64 << 20,
			Processes: 1, OutputBytes: 1 << 20, DiskBytes: 1 << 20, StackBytes: 8 << 20,
		},
	}))
	fmt.Println(result.Status)
	// Output:
	// sandbox
	// ok
}
