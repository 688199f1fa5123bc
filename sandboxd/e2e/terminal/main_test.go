// Package terminal_test uses workspaces as a person does: through sandboxctl, and under tmux.
package terminal_test

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

var daemon *harness.Daemon

// config lets all tests' workspaces fit the budget at once.
const config = `
[workspaces.default]
memory = "64MiB"
disk = "16MiB"
`

func TestMain(m *testing.M) { os.Exit(harness.ShareWith(m, &daemon, config)) }

func binary(t *testing.T) string {
	t.Helper()
	path, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	return path
}

// ctl prepares "sandboxctl workspace args".
func ctl(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	path := binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience())
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, append([]string{"workspace"}, args...)...)
	cmd.Env = append(os.Environ(), client.SocketEnv+"="+daemon.Socket())
	return cmd
}

// expect runs cmd, and ends the test unless it exits with want.
func expect(t *testing.T, want int, cmd *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &errOut
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != want {
		t.Fatalf("%q: %v, want %d; standard error: %.500s", cmd.Args[1:], err, want, errOut.String())
	}
	return out.String(), errOut.String()
}

// output runs a command that must succeed in silence on standard error.
func output(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr := expect(t, 0, ctl(t, args...))
	equal(t, stderr, "")
	return stdout
}

// create returns the id of a workspace that ends with the test.
func create(t *testing.T, flags ...string) string {
	t.Helper()
	return adopt(t, output(t, append([]string{"create"}, flags...)...))[0]
}

func adopt(t *testing.T, lines string) []string {
	ids := strings.Split(strings.TrimSuffix(lines, "\n"), "\n")
	for _, id := range ids {
		t.Cleanup(func() { _ = daemon.Client.DeleteWorkspace(context.Background(), id) })
	}
	return ids
}

func sh(t *testing.T, id, script string) string {
	t.Helper()
	return output(t, "exec", id, "--", "sh", "-c", script)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.2000q lacks %q", text, part)
		}
	}
}
