package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// collect runs probe steps that must all succeed, and collects the named files.
func collect(t *testing.T, steps string, names ...string) map[string]api.Collected {
	t.Helper()
	run := shared.Probe(t, "%s", steps)
	run.Collect = names
	r := shared.Run(t, run)
	if r.Status != api.StatusOK || strings.ReplaceAll(r.Stdout.String(), "ok\n", "") != "" || len(r.Files) != len(names) {
		t.Fatalf("got %s, files %+v", harness.Describe(r), r.Files)
	}
	return r.Files
}

func wantRefused(t *testing.T, files map[string]api.Collected) {
	t.Helper()
	for name, file := range files {
		if file.Error == "" || file.ID != "" {
			t.Errorf("%s was collected: %+v", name, file)
		}
	}
}

func TestRegularFilesAreCollected(t *testing.T) {
	want := map[string]string{"out": "one", "dir/deep": "two", "locked": "three", "empty": ""}
	files := collect(t, "write out one mkdir dir write dir/deep two write locked three chmod locked 0 write empty x truncate empty 0",
		"out", "dir/deep", "locked", "empty")
	for name, file := range files {
		if file.Error != "" || int(file.Size) != len(want[name]) || shared.Download(t, file.ID) != want[name] {
			t.Errorf("%s is %+v, want %q", name, file, want[name])
		}
	}
}

func TestFilesAreCollectedAfterAFailure(t *testing.T) {
	run := shared.Load(t, "fill out 3 abort", api.Limits{})
	run.Collect = []string{"out"}
	r := shared.Run(t, run)
	harness.WantStatus(t, r, api.StatusRuntimeError)
	if got := shared.Download(t, r.Files["out"].ID); got != "xxx" {
		t.Errorf("got %q", got)
	}
}

func TestCollectionFollowsNoLink(t *testing.T) {
	path := canary(t)
	dir, name, _ := strings.Cut(path[1:], "/")
	steps := "write real x symlink real inside symlink " + path + " absolute symlink ../../../.." + path + " relative " +
		"symlink /" + dir + " parent symlink loop loop"
	wantRefused(t, collect(t, steps, "inside", "absolute", "relative", "parent/"+name, "loop"))
}

func TestCollectionTakesOnlyRegularFiles(t *testing.T) {
	wantRefused(t, collect(t, "mkfifo fifo mkdir dir write file x", "fifo", "dir", "missing", "file/below", "no/such"))
}

func TestSparseFileCannotPassTheDiskLimit(t *testing.T) {
	wantRefused(t, collect(t, "write huge x truncate huge 0x10000000000 write big x truncate big 0x8000000", "huge", "big"))
}

func TestManyFilesTogetherCannotPassTheDiskLimit(t *testing.T) {
	steps, names := "", []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	for _, name := range names {
		steps += " write " + name + " " + name + " truncate " + name + " 1000000"
	}
	run := shared.Probe(t, "%s", steps)
	run.Collect, run.Limits.Disk = names, api.MiB
	r := shared.Run(t, run)
	harness.WantStatus(t, r, api.StatusOK)
	var total api.Size
	for _, file := range r.Files {
		total += file.Size
	}
	// The given files, here the program, may be collected on top of the limit.
	if total == 0 || total > 2*api.MiB {
		t.Errorf("a box with 1 MiB of disk put %d bytes in the store", total)
	}
}

func TestBoxCannotChangeAStoredFile(t *testing.T) {
	const content = "stored content"
	id := shared.Upload(t, strings.NewReader(content))
	for _, steps := range []string{
		"chmod data 0666 write data new truncate data 0",
		"chmod /dev/stdin 0666 write /dev/stdin new truncate /proc/self/fd/0 0 put 0 new",
	} {
		run := unfiltered(shared.Probe(t, "%s", steps))
		run.Files["data"], run.Stdin = api.Stored(id), api.Stored(id)
		if got := shared.Lines(t, run); slices.Contains(got, "ok") {
			t.Errorf("%s: %q", steps, got)
		}
	}

	run := shared.Probe(t, "cat data write data new cat data")
	run.Files["data"] = api.Source{ID: id, Writable: true}
	shared.WantLines(t, run, content, "ok", "new")
	if got := shared.Download(t, id); got != content {
		t.Errorf("the store now holds %q", got)
	}
}

func TestFreshExecutablesRunUnderLoad(t *testing.T) {
	harness.HostOnly(t)
	// A descriptor that leaked through a fork would make exec fail with ETXTBSY.
	inParallel(t, 4, 60, func(i int) error {
		script := "#!/bin/true\n" + strings.Repeat("#", i)
		source := api.Text(script)
		if i%2 == 0 {
			file, err := shared.Client.Upload(t.Context(), strings.NewReader(script))
			if err != nil {
				return err
			}
			source = api.Stored(file.ID)
		}
		return runTo(t, shared, api.Run{Argv: []string{"./a"}, Files: map[string]api.Source{"a": source.AsExecutable()}}, api.StatusOK)
	})
}
