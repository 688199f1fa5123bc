package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// TestMain builds sandboxctl, and starts the daemon that it finds through the
// environment.
func TestMain(m *testing.M) {
	binary, err := privatetest.Binary("sandboxctl")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.Setenv("PATH", filepath.Dir(binary)+":"+os.Getenv("PATH")); err != nil {
		log.Fatal(err)
	}
	privatetest.Main(m.Run)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ctl prepares the real sandboxctl to run in dir.
func ctl(t *testing.T, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "sandboxctl", args...)
	cmd.Dir = dir
	return cmd
}

// expect runs cmd, and fails unless it exits with want.
func expect(t *testing.T, want exitStatus, cmd *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var out, errOut strings.Builder
	if cmd.Stdout == nil {
		cmd.Stdout = &out
	}
	cmd.Stderr = &errOut
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != int(want) {
		t.Fatalf("%q: %v, want %v; standard error: %.500s", cmd.Args, err, want, errOut.String())
	}
	return out.String(), errOut.String()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.1000q lacks %q", text, part)
		}
	}
}

func TestStatusShowsReadinessAndLimits(t *testing.T) {
	text, _ := expect(t, exitOK, ctl(t, "", "status"))
	data, _ := expect(t, exitOK, ctl(t, "", "status", "--json"))
	var status api.HostStatus
	check(t, json.Unmarshal([]byte(data), &status))
	contains(t, text, "is ready", "cgroup "+status.Cgroup, status.Defaults.Memory.String(), "strict")
}

func TestVersionIsPrinted(t *testing.T) {
	text, _ := expect(t, exitOK, ctl(t, "", "--version"))
	if fields := strings.Fields(text); len(fields) != 2 || fields[0] != "sandboxctl" {
		t.Errorf("got %q", text)
	}
}

func TestANamedSocketWithoutADaemonIsAFault(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "none")
	_, stderr := expect(t, exitFault, ctl(t, "", "--socket", socket, "status"))
	contains(t, stderr, "no daemon listens on "+socket)
}

func TestAUserOutsideTheGroupIsToldToJoinIt(t *testing.T) {
	// The binary is passed open, as the user may be unable to reach its folder.
	binary, err := os.Open(ctl(t, "").Path)
	check(t, err)
	defer func() { _ = binary.Close() }()
	cmd := ctl(t, "/", "status")
	cmd.Path, cmd.ExtraFiles = "/proc/self/fd/3", []*os.File{binary}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	_, stderr := expect(t, exitFault, cmd)
	contains(t, stderr, "join the group sandboxd")
}

// This runs in the test's process, so as to keep away from the real default socket.
func TestRootGetsAPrivateDaemonWhenThereIsNone(t *testing.T) {
	t.Setenv(client.SocketEnv, "")
	var stdout, stderr strings.Builder
	a := &app{stdin: strings.NewReader("hello"), stdout: &stdout, stderr: &stderr, defaultSocket: filepath.Join(t.TempDir(), "none")}
	if status := a.execute(t.Context(), []string{"run", "cat"}); status != exitOK || stdout.String() != "hello" {
		t.Fatalf("%v; output %q and %q", status, stdout.String(), stderr.String())
	}
	contains(t, stderr.String(), "starting a private one")
	if _, err := os.Stat(filepath.Dir(a.daemon.Socket())); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the daemon's folder is left: %v", err)
	}
}
