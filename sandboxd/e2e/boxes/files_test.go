package boxes

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestNumberedBoxKeepsItsFilesAndBelongsToItsMaker(t *testing.T) {
	h := start(t, "[isolate]\nmax_boxes = 1\n")
	const id = api.MaxBoxID
	var box string
	h.as(alice, func(c *client.Client) {
		harness.Must(t, c.CleanupBox(t.Context(), id))
		_, err := script(t, "true").run(t.Context(), c, id)
		wantError(t, "a run before init", err, client.ErrNotFound)
		box = newBox(t, c, id)
		want(t, "the path", box, filepath.Join(h.Dir, "state-boxes/2147483648/box"))
		harness.Must(t, os.WriteFile(box+"/in", []byte("a"), 0o600))
		uid := script(t, "cat in >/tmp/kept; umask 77; echo b >out; id -u").output(t, c, id)
		want(t, "the second run", script(t, "cat /tmp/kept out; stat -c %u .").output(t, c, id), "ab\n"+uid)
		want(t, "the output", state(box+"/out"), "61001 600")
		_, err = c.InitBox(t.Context(), 1)
		wantError(t, "one box too many", err, client.ErrTooLarge)
		_, err = c.InitBox(t.Context(), id+1)
		wantError(t, "too high an id", err, client.ErrInvalidRequest)
	})
	h.as(bob, func(c *client.Client) {
		_, err := c.InitBox(t.Context(), id)
		wantError(t, "another's init", err, client.ErrForbidden)
		_, err = script(t, "true").run(t.Context(), c, id)
		wantError(t, "another's run", err, client.ErrForbidden)
		wantError(t, "another's cleanup", c.CleanupBox(t.Context(), id), client.ErrForbidden)
		_, err = os.ReadDir(box)
		wantError(t, "another's look", err, os.ErrPermission)
	})
	want(t, "root's run", script(t, "cat out").output(t, h.Client, id), "b")
	h.as(alice, func(c *client.Client) {
		newBox(t, c, id)
		want(t, "after a reset", script(t, "find /box /tmp").output(t, c, id), "/box\n/tmp")
		harness.Must(t, c.CleanupBox(t.Context(), id))
		want(t, "after cleanup", state(filepath.Dir(box)), "missing")
	})
}

func TestHandingOverChangesOnlyTheBoxsOwnFiles(t *testing.T) {
	h := start(t, "")
	var box string
	h.as(alice, func(c *client.Client) { box = newBox(t, c, 0) })
	outside := filepath.Join(h.Dir, "outside")
	harness.Must(t, errors.Join(
		os.WriteFile(outside, nil, 0o600), os.Chown(outside, alice, alice),
		os.Link(outside, box+"/hard"), os.Symlink(outside, box+"/soft"), os.Lchown(box+"/soft", alice, alice),
		os.Mkdir(box+"/bobs", 0o700), os.WriteFile(box+"/bobs/file", nil, 0o600), os.Chown(box+"/bobs", bob, bob),
	))
	h.as(alice, func(c *client.Client) {
		want(t, "a file with a name outside", script(t, `set -e; stat -c %u hard; touch a; ln a b; mkdir d; mkfifo d/fifo
			chmod 6755 a; chmod 2700 d`).output(t, c, 0), "61001")
		for name, wanted := range map[string]string{
			"a": "61001 755", "d": "61001 700", "d/fifo": "missing", "soft": "missing", "hard": "61001 600", "bobs": "61002 700",
		} {
			want(t, name, state(filepath.Join(box, name)), wanted)
		}
		keep := script(t, "echo >a && mkfifo -m 600 fifo")
		keep.KeepSpecialFiles = true
		keep.output(t, c, 0)
		want(t, "a kept FIFO", state(box+"/fifo"), "61001 600")
		wantError(t, "cleanup of another's directory", c.CleanupBox(t.Context(), 0), client.ErrInUse)
	})
	want(t, "the other's file", state(box+"/bobs/file"), "0 600")
	harness.Must(t, h.Client.CleanupBox(t.Context(), 0))
	want(t, "the file outside", state(outside), "61001 600")
}

func TestTreeDeeperThanTheDescriptorLimitChangesHands(t *testing.T) {
	h := start(t, "")
	box := newBox(t, h.Client, 0)
	const descriptors = 400
	harness.Must(t, unix.Prlimit(h.Process().PID, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: descriptors, Max: descriptors}, nil))
	deep := box
	for range descriptors + 1 {
		deep += "/d"
	}
	harness.Must(t, os.MkdirAll(deep, 0o700))
	script(t, "umask 77; echo >"+deep[len(box)+1:]+"/file").output(t, h.Client, 0)
	want(t, "the deepest file", state(deep+"/file"), "0 600")
	harness.Must(t, h.Client.CleanupBox(t.Context(), 0))
	want(t, "the box", state(box), "missing")
}

func TestNumberedBoxGetsNoAccessThatItsCallerLacks(t *testing.T) {
	h := start(t, "")
	mine, roots := filepath.Join(h.Dir, "mine"), filepath.Join(h.Dir, "roots")
	harness.Must(t, errors.Join(os.Mkdir(mine, 0), os.Chmod(mine, 0o777), os.Mkdir(roots, 0), os.Chmod(roots, 0o755)))
	h.as(alice, func(c *client.Client) {
		newBox(t, c, 0)
		script(t, "echo >/mine/file && ls /roots").bind("/mine", open(t, mine, os.O_RDONLY), true).
			bind("/roots", open(t, roots, os.O_RDONLY), false).output(t, c, 0)
		_, err := script(t, "true").bind("/x", open(t, roots, os.O_RDONLY), true).run(t.Context(), c, 0)
		wantError(t, "a writable rule", err, client.ErrForbidden)
		_, err = script(t, "true").bind("/x", open(t, roots, unix.O_PATH), false).run(t.Context(), c, 0)
		wantError(t, "a directory not open for reading", err, client.ErrForbidden)

		inherits, networked, short := script(t, "true"), script(t, "true"), script(t, "true")
		inherits.BoxFiles.Descriptors = []*os.File{open(t, mine, os.O_RDONLY)}
		_, err = inherits.run(t.Context(), c, 0)
		wantError(t, "an inherited directory", err, client.ErrInvalidRequest)
		networked.ShareNet = true
		_, err = networked.run(t.Context(), c, 0)
		wantError(t, "the host's network", err, client.ErrForbidden)
		short.Dirs = short.Dirs[1:]
		_, err = short.run(t.Context(), c, 0)
		wantError(t, "too few files", err, client.ErrInvalidRequest)
	})
}
