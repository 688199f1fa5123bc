package boxes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// Two users who need no account.
const alice, bob = 61001, 61002

// host is a daemon that ordinary users can reach.
type host struct {
	*harness.Daemon
	t *testing.T
}

func start(t *testing.T, config string) host {
	d := harness.Start(t, "group = \"daemon\"\n"+config)
	harness.Must(t, os.Chmod(d.Dir, 0o755))
	return host{d, t}
}

// group is the one that may use the socket.
func (h host) group() int {
	group, err := user.LookupGroup("daemon")
	harness.Must(h.t, err)
	gid, err := strconv.Atoi(group.Gid)
	harness.Must(h.t, err)
	return gid
}

// as calls do with the whole test process acting as uid, so no test here is parallel.
func (h host) as(uid int, do func(c *client.Client)) {
	h.t.Helper()
	defer func() { harness.Must(h.t, errors.Join(syscall.Seteuid(0), syscall.Setegid(0))) }()
	harness.Must(h.t, errors.Join(syscall.Setegid(h.group()), syscall.Seteuid(uid)))
	c := client.New(h.Socket())
	defer c.Close()
	do(c)
}

// newBox returns the directory that a program sees as /box.
func newBox(t *testing.T, c *client.Client, id int64) string {
	t.Helper()
	path, err := c.InitBox(t.Context(), id)
	harness.Must(t, err)
	return filepath.Join(path, "box")
}

// job is a shell script in a box with the usual directories.
type job struct {
	api.BoxRun
	client.BoxFiles
}

func script(t *testing.T, text string) *job {
	j := &job{BoxRun: api.BoxRun{
		Argv: []string{"/bin/sh", "-c", text},
		Env:  []string{"PATH=/usr/bin:/bin"},
		Mounts: []api.BoxMount{
			{Target: "/box", Type: api.MountBox, Writable: true},
			{Target: "/tmp", Type: api.MountTmp, Writable: true},
			{Target: "/dev", Type: api.MountDev},
			{Target: "/proc", Type: api.MountProc},
		},
		Limits: api.BoxLimits{Memory: 64 * api.MiB, Wall: api.Duration(2 * harness.Patience())},
	}}
	for _, dir := range []string{"/bin", "/lib", "/lib64", "/usr"} {
		if _, err := os.Stat(dir); err == nil {
			j.bind(dir, open(t, dir, os.O_RDONLY), false)
		}
	}
	return j
}

func open(t *testing.T, path string, flags int) *os.File {
	t.Helper()
	file, err := os.OpenFile(path, flags, 0)
	harness.Must(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func (j *job) bind(target string, source *os.File, writable bool) *job {
	j.Mounts = append(j.Mounts, api.BoxMount{Target: target, Type: api.MountBind, Writable: writable, Recursive: true})
	j.Dirs = append(j.Dirs, source)
	return j
}

func (j *job) run(ctx context.Context, c *client.Client, id int64) (*api.BoxResult, error) {
	return c.RunInBox(ctx, id, j.BoxRun, j.BoxFiles)
}

// pending is a job in the background.
type pending struct {
	output *os.File
	done   chan struct{}
	result *api.BoxResult
	err    error
}

func (j *job) begin(ctx context.Context, t *testing.T, c *client.Client, id int64) *pending {
	r, w, err := os.Pipe()
	harness.Must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	j.BoxFiles.Descriptors = []*os.File{nil, w, w}
	p := &pending{output: r, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.result, p.err = j.run(ctx, c, id)
		_ = w.Close()
	}()
	return p
}

// started waits for the first byte of output.
func (p *pending) started(t *testing.T) *pending {
	t.Helper()
	if _, err := p.output.Read(make([]byte, 1)); err != nil {
		<-p.done
		t.Fatalf("the program wrote nothing: %+v, %v", p.result, p.err)
	}
	return p
}

// finish returns the output of a job that must succeed.
func (p *pending) finish(t *testing.T) string {
	t.Helper()
	output, err := io.ReadAll(p.output)
	<-p.done
	if err := errors.Join(err, p.err); err != nil || p.result.Status != api.StatusOK {
		t.Fatalf("got %+v, %v and the output %q", p.result, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (j *job) output(t *testing.T, c *client.Client, id int64) string {
	t.Helper()
	return j.begin(t.Context(), t, c, id).finish(t)
}

// state gives a file's owner and mode, as in "0 644".
func state(path string) string {
	var stat syscall.Stat_t
	if err := syscall.Lstat(path, &stat); err != nil {
		return "missing"
	}
	return fmt.Sprintf("%d %o", stat.Uid, stat.Mode&0o7777)
}

func want(t *testing.T, what, got, wanted string) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %q, want %q", what, got, wanted)
	}
}

func wantError(t *testing.T, what string, got, wanted error) {
	t.Helper()
	if !errors.Is(got, wanted) {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}
