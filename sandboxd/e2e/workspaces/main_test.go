// Package workspaces tests workspaces through the socket.
package workspaces

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// Every Linux system has the group, so the tests need not make one.
const config = `
group = "daemon"
[workspaces]
max_tenant_count = 3
default.memory = "96MiB"
[networks.lab]
allow = [%[1]q]
forward = {8000 = %[1]q}
`

var (
	shared *harness.Daemon
	// listed is on the allowlist, and unlisted is not.
	listed, unlisted *httptest.Server
)

func TestMain(m *testing.M) {
	hello := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") })
	listed, unlisted = httptest.NewServer(hello), httptest.NewServer(hello)
	os.Exit(harness.ShareWith(m, &shared, fmt.Sprintf(config, listed.Listener.Addr())))
}

// box is a workspace that lasts until the end of a test.
type box struct {
	*testing.T
	d  *harness.Daemon
	ID string
}

// create gives each test a tenant, and so a quota, of its own.
func create(t *testing.T, d *harness.Daemon, spec api.WorkspaceSpec) box {
	t.Helper()
	spec.Tenant = cmp.Or(spec.Tenant, t.Name())
	w, err := d.Client.CreateWorkspace(t.Context(), spec)
	harness.SkipIfRootIsRefused(t, err)
	return adopt(t, d, w, err)
}

func (b box) fork(fork api.WorkspaceFork) box {
	b.Helper()
	w, err := b.d.Client.ForkWorkspace(b.Context(), b.ID, fork)
	return adopt(b.T, b.d, w, err)
}

func adopt(t *testing.T, d *harness.Daemon, w *api.Workspace, err error) box {
	t.Helper()
	harness.Must(t, err)
	if d == shared {
		t.Cleanup(func() { _ = d.Client.DeleteWorkspace(context.Background(), w.ID) }) // The test may have.
	}
	return box{t, d, w.ID}
}

func (b box) delete() {
	b.Helper()
	harness.Must(b, b.d.Client.DeleteWorkspace(b.Context(), b.ID))
}

func (b box) stop() {
	b.Helper()
	w, err := b.d.Client.StopWorkspace(b.Context(), b.ID)
	if harness.Must(b, err); w.State != api.WorkspaceStopped || w.Usage.Memory != 0 {
		b.Errorf("got %+v", w)
	}
}

func (b box) describe() *api.Workspace {
	b.Helper()
	w, err := b.d.Client.Workspace(b.Context(), b.ID)
	harness.Must(b, err)
	return w
}

func shell(script string) api.Command { return api.Command{Argv: []string{"sh", "-c", script}} }

func (b box) exec(command api.Command) *api.CommandResult {
	b.Helper()
	command.Timeout = cmp.Or(command.Timeout, api.Duration(harness.Patience()))
	result, err := b.d.Client.Exec(b.Context(), b.ID, command)
	harness.Must(b, err)
	return result
}

// sh runs a script that must succeed, and returns its output.
func (b box) sh(script string) string {
	b.Helper()
	result := b.exec(shell("set -e; " + script))
	if result.Status != api.StatusOK {
		b.Fatalf("%s\ngot %+v\nstdout %q\nstderr %q", script, result, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout.String())
}

func (b box) want(script, output string) {
	b.Helper()
	if got := b.sh(script); got != output {
		b.Errorf("%s\n got %q\nwant %q", script, got, output)
	}
}

// install copies "load" or "probe" to the working directory.
func (b box) install(name string) {
	b.Helper()
	harness.Must(b, b.d.Client.CopyTo(b.Context(), b.ID, harness.ProgramPath(b, name), name))
}

// background starts a process that outlives its command, and returns it as the host sees it.
func (b box) background() (found harness.Process) {
	b.Helper()
	b.sh("sh -c 'sleep 3600; :' " + b.ID + " >/dev/null 2>&1 & echo $! >pid")
	harness.Eventually(b, func() error {
		for _, found = range b.d.Descendants() {
			if strings.HasSuffix(found.Read("cmdline"), "\x00"+b.ID+"\x00") {
				return nil
			}
		}
		return errors.New("the background process is not below the daemon")
	})
	return found
}

func wantGone(t *testing.T, processes ...harness.Process) {
	t.Helper()
	harness.Eventually(t, func() error {
		for _, p := range processes {
			if p.Alive() {
				return fmt.Errorf("process %d (%q) lives on", p.PID, p.Read("cmdline"))
			}
		}
		return nil
	})
}

func wantRefusal(t *testing.T, err error, code api.ErrorCode) {
	t.Helper()
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
}

// tarOf returns an archive of executable files, from names and contents in turn.
func tarOf(t *testing.T, files ...string) *bytes.Buffer {
	t.Helper()
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for ; len(files) > 0; files = files[2:] {
		harness.Must(t, w.WriteHeader(&tar.Header{Name: files[0], Mode: 0o755, Size: int64(len(files[1]))}))
		_, err := io.WriteString(w, files[1])
		harness.Must(t, err)
	}
	harness.Must(t, w.Close())
	return &archive
}
