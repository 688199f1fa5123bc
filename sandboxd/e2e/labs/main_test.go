//go:build labs

// Package labs tests workspaces on a real Debian system. It needs the network: run make test-labs.
package labs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// patience is long, since an emulated guest takes its time to boot a system.
const patience = 5 * time.Minute

var (
	shared  *harness.Daemon
	loadLab sync.Once
)

func TestMain(m *testing.M) { os.Exit(harness.ShareWith(m, &shared, "workspaces.allow_boot = true\n")) }

// host runs a program with sandboxctl on its PATH, and returns its output.
func host(t *testing.T, program string, args ...string) string {
	t.Helper()
	binary, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	cmd := exec.CommandContext(t.Context(), "env", append([]string{program}, args...)...)
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "SANDBOXD_SOCKET="+shared.Socket())
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	harness.Must(t, err)
	return strings.TrimSpace(string(out))
}

// needLab imports the image. The first run builds it, and leaves it for the guest.
func needLab(t *testing.T) {
	loadLab.Do(func() {
		const archive = "../../../.cache/tests/lab.tar"
		if _, err := os.Stat(archive); !errors.Is(err, fs.ErrNotExist) {
			host(t, "sandboxctl", "image", "import", "--tag", "lab", archive)
			return
		}
		host(t, "sandboxctl", "image", "build", "--lock", filepath.Join(t.TempDir(), "lock"), "../../../examples/images/lab.toml")
		from, err := shared.Client.ExportImage(t.Context(), "lab")
		harness.Must(t, err)
		to, err := os.Create(archive)
		harness.Must(t, err)
		_, err = io.Copy(to, from)
		harness.Must(t, errors.Join(err, to.Close(), from.Close()))
	})
}

// canBoot reports whether the host has cgroup v2. If not, it checks that boot is refused for that.
func canBoot(t *testing.T) bool {
	needLab(t)
	if shared.Status(t).Cgroup == "v2" {
		return true
	}
	if _, err := shared.Client.CreateWorkspace(t.Context(), api.WorkspaceSpec{Image: "lab", Boot: true}); err == nil || !strings.Contains(err.Error(), "needs cgroup v2") {
		t.Errorf("got %v", err)
	}
	return false
}

type machine struct {
	*testing.T
	id string
}

func create(t *testing.T, spec api.WorkspaceSpec) machine {
	t.Helper()
	needLab(t)
	spec.Image = cmp.Or(spec.Image, "lab")
	w, err := shared.Client.CreateWorkspace(t.Context(), spec)
	harness.Must(t, err)
	return adopt(t, w.ID)
}

func adopt(t *testing.T, id string) machine {
	t.Cleanup(func() { _ = shared.Client.DeleteWorkspace(context.Background(), id) })
	return machine{t, id}
}

func (m machine) run(script string) (string, error) {
	result, err := shared.Client.Exec(m.Context(), m.id, api.Command{Argv: []string{"sh", "-ec", script}, Timeout: api.Duration(patience)})
	if err != nil {
		return "", err
	} else if result.Status != api.StatusOK {
		return "", fmt.Errorf("%s\n%s\n%s%s", script, result.Message, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout.String()), nil
}

func (m machine) want(script, want string) {
	m.Helper()
	if got, err := m.run(script); err != nil {
		m.Error(err)
	} else if got != want {
		m.Errorf("%s\n got %q\nwant %q", script, got, want)
	}
}

func (m machine) describe() *api.Workspace {
	m.Helper()
	w, err := shared.Client.Workspace(m.Context(), m.id)
	harness.Must(m, err)
	return w
}

func (m machine) stop() {
	m.Helper()
	_, err := shared.Client.StopWorkspace(m.Context(), m.id)
	harness.Must(m, err)
}

// await only looks, so it starts nothing.
func (m machine) await(what string, reached func(*api.Workspace) bool) {
	m.Helper()
	for start := time.Now(); !reached(m.describe()); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > patience {
			m.Fatalf("it has not %s: %+v", what, m.describe())
		}
	}
}

func (m machine) awaitReboot(since time.Time) {
	m.Helper()
	m.await("rebooted", func(w *api.Workspace) bool { return w.StartedAt.After(since) })
}

// until is a script that waits for a condition.
func until(condition string) string { return "until " + condition + "; do sleep 0.2; done; " }
