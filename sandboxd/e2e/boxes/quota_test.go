package boxes

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

//go:embed testdata/hoard.c
var hoardSource string

const smallQuota = "[isolate]\ndisk = \"4MiB\"\ninodes = 50\n"

// hoarder returns a directory with the program of testdata/hoard.c in it.
func (h host) hoarder() string {
	built, err := harness.Compile(hoardSource)
	harness.Must(h.t, err)
	program, err := os.ReadFile(built)
	dir := filepath.Join(h.Dir, "tools")
	harness.Must(h.t, errors.Join(err, os.Mkdir(dir, 0o755), harness.WriteExecutable(dir+"/hoard", program, 0o755)))
	return dir
}

func wantOverQuota(t *testing.T, c *client.Client, j *job) {
	t.Helper()
	result, err := j.run(t.Context(), c, 0)
	if err != nil || result.Status != api.StatusOutputLimit || !result.OverQuota {
		t.Errorf("%s: got %+v, %v", j.Argv[2], result, err)
	}
}

func TestNoWayOfTakingSpacePassesABoxsQuota(t *testing.T) {
	h := start(t, smallQuota)
	tools, shared := h.hoarder(), filepath.Join(h.Dir, "shared")
	harness.Must(t, errors.Join(os.Mkdir(shared, 0), os.Chmod(shared, 0o777)))
	for _, line := range []string{
		"head -c 3M /dev/zero >a; head -c 3M /dev/zero >/tmp/b; exec sleep 1000",
		"head -c 5M /dev/zero >ends-at-once",
		"mkdir $(seq 60); exec sleep 1000",
		"touch a; for i in $(seq 50); do ln a $i; done",
		"truncate -s 1G sparse; exec sleep 1000",
		"head -c 5M /dev/zero >/shared/file; exec sleep 1000",
		"exec /tools/hoard open",
		"exec /tools/hoard unnamed",
		"exec /tools/hoard map",
		"exec /tools/hoard thread",
	} {
		newBox(t, h.Client, 0)
		wantOverQuota(t, h.Client, script(t, line).bind("/tools", open(t, tools, os.O_RDONLY), false).
			bind("/shared", open(t, shared, os.O_RDONLY), true))
	}
	newBox(t, h.Client, 0)
	wantText(t, "fallocate", script(t, "touch a; fallocate --keep-size -l 8M a 2>&1; du a").output(t, h.Client, 0), "\n0\ta")
	// Neither what is gone again counts, nor what an earlier run left in the caller's directory.
	script(t, "for i in 1 2 3 4; do head -c 3M /dev/zero >a; rm a; done; fallocate -x -l 3M b").
		bind("/shared", open(t, shared, os.O_RDONLY), true).output(t, h.Client, 0)
}

// The caller has a small file system of its own, whose free space no other test changes.
func TestWhatNoCountFindsCannotFillTheDisk(t *testing.T) {
	h := start(t, smallQuota)
	const run = " -d /tools=$PWD/tools -d /small=$PWD/small:rw -c /small -w 100"
	h.hoarder()
	wantText(t, "files in flight", h.call("mkdir small; mount -t tmpfs -o size=64m small small",
		"inbox 'exec /tools/hoard send'"+run), "could not be counted")
	wantText(t, "the caller's own file", h.call("mount -t tmpfs -o size=16m,mode=777 small small",
		"umask 0; : >small/file; inbox '/bin/head -c 12M /dev/zero >file; exec /bin/sleep 1000'"+run), "over half of what was free")
}

func TestABoxOverItsQuotaRunsButCannotGrow(t *testing.T) {
	h := start(t, smallQuota)
	box := newBox(t, h.Client, 0)
	harness.Must(t, os.WriteFile(box+"/input", make([]byte, 9*api.MiB), 0o644))
	want(t, "a reader", script(t, "wc -c <input").output(t, h.Client, 0), fmt.Sprint(9<<20))
	wantOverQuota(t, h.Client, script(t, "echo >more"))
	_, err := script(t, "true").run(t.Context(), h.Client, 0)
	wantError(t, "after growing past twice the quota", err, client.ErrTooLarge)
	harness.Must(t, os.Remove(box+"/input"))
	script(t, "echo >again").output(t, h.Client, 0)
}

func TestAQuotaOutlastsARestartAndAnOlderBoxGetsTheOperators(t *testing.T) {
	h := start(t, smallQuota)
	made, err := h.Client.InitBoxWith(t.Context(), 0, api.BoxSpec{Quota: api.BoxQuota{Disk: api.MiB, Inodes: 1000}})
	harness.Must(t, err)
	want(t, "the quota", fmt.Sprint(made.Quota), "{1MiB 50}")
	_, err = h.Client.InitBoxWith(t.Context(), 0, api.BoxSpec{Quota: api.BoxQuota{Inodes: -1}})
	wantError(t, "a negative quota", err, client.ErrInvalidRequest)

	old := newBox(t, h.Client, 1)
	uid := script(t, "echo kept >file; id -u").output(t, h.Client, 1)
	harness.Must(t, h.Stop())
	harness.Must(t, os.WriteFile(old+"/../.sandboxd", []byte(`{"owner":0,"group":0,"box_uid":`+uid+`}`), 0o600))
	harness.Must(t, h.Restart())
	wantOverQuota(t, h.Client, script(t, "head -c 2M /dev/zero >a"))
	want(t, "the older box", script(t, "head -c 2M /dev/zero >a; cat file").output(t, h.Client, 1), "kept")
	var found api.Box
	harness.Must(t, json.Unmarshal([]byte(h.HTTP(t, "GET", "/v1/boxes/1", "").Body), &found))
	want(t, "its quota", fmt.Sprint(found.Quota), "{4MiB 50}")
}
