package terminal_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestExecExitsWithTheCommandsStatus(t *testing.T) {
	t.Parallel()
	id := create(t)
	for _, c := range []struct {
		args           []string
		status         int
		stdout, stderr string
	}{
		{[]string{id, "--", "sh", "-c", "echo out; echo err >&2; exit 3"}, 3, "out\n", "err\n"},
		{[]string{id, "--", "sh", "-c", "kill -SEGV $$"}, 139, "", ""},
		{[]string{"--env", "A=1", id, "--env=B=2", "--dir", "/tmp", "--", "sh", "-c", "echo $A$B $PWD"}, 0, "12 /tmp\n", ""},
		{[]string{id, "echo", "-t", "--", "--help"}, 0, "-t -- --help\n", ""},
		{[]string{id, "--", "no-such\x1bprogram"}, 127, "", "no-such"},
		{[]string{id, "--timeout", "50ms", "--", "sleep", "60"}, 137, "", "sandboxctl: wall_limit"},
		{[]string{"0123456789abcdef", "--", "true"}, 125, "", "0123456789abcdef"},
		{[]string{id}, 125, "", "name the workspace and the program"},
		{[]string{id, "--bogus", "--", "true"}, 125, "", "--bogus"},
		{[]string{id, "--record", t.TempDir() + "/cast", "--", "true"}, 125, "", "add -t"},
	} {
		stdout, stderr := expect(t, c.status, ctl(t, append([]string{"exec"}, c.args...)...))
		if stdout != c.stdout || !strings.Contains(stderr, c.stderr) || (c.stderr == "") != (stderr == "") || strings.Contains(stderr, "\x1b") {
			t.Errorf("%q printed %q and %q", c.args, stdout, stderr)
		}
	}

	stdout, _ := expect(t, 4, ctl(t, "exec", "--json", id, "--", "sh", "-c", "echo out; echo err >&2; exit 4"))
	var result api.CommandResult
	harness.Must(t, json.Unmarshal([]byte(stdout), &result))
	equal(t, fmt.Sprint(result.Status, " ", result.ExitCode, result.Stdout, result.Stderr), "runtime_error 4 out\n err\n")
}

func TestExecCarriesEveryByteBothWays(t *testing.T) {
	t.Parallel()
	id, data := create(t), make([]byte, 8<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	cmd := ctl(t, "exec", id, "--", "cat")
	cmd.Stdin = strings.NewReader(string(data))
	if stdout, _ := expect(t, 0, cmd); stdout != string(data) {
		t.Errorf("%d bytes came back, and differ", len(stdout))
	}
	cmd = ctl(t, "exec", "-n", id, "--", "cat")
	cmd.Stdin = strings.NewReader("for the next command")
	stdout, _ := expect(t, 0, cmd)
	equal(t, stdout, "")
}

// running is an exec that a test talks to.
type running struct {
	*exec.Cmd
	stdin  io.Writer
	stdout io.ReadCloser
	lines  *bufio.Reader
}

func start(t *testing.T, id, script string) running {
	t.Helper()
	cmd := ctl(t, "exec", id, "--", "sh", "-c", script)
	stdin, err := cmd.StdinPipe()
	harness.Must(t, err)
	stdout, err := cmd.StdoutPipe()
	harness.Must(t, err)
	harness.Must(t, cmd.Start())
	return running{cmd, stdin, stdout, bufio.NewReader(stdout)}
}

func (r running) wantLine(t *testing.T, want string) {
	t.Helper()
	if line, err := r.lines.ReadString('\n'); line != want+"\n" {
		t.Fatalf("got %q, %v; want %q", line, err, want)
	}
}

func (r running) wantStatus(t *testing.T, want int) {
	t.Helper()
	if err := r.Wait(); r.ProcessState.ExitCode() != want {
		t.Errorf("%v, want %d", err, want)
	}
}

func TestExecStreamsAndEndsWithItsInputStillOpen(t *testing.T) {
	t.Parallel()
	r := start(t, create(t), "sleep 600 & echo name?; read name; echo hello $name")
	r.wantLine(t, "name?")
	_, err := io.WriteString(r.stdin, "world\n")
	harness.Must(t, err)
	r.wantLine(t, "hello world")
	r.wantStatus(t, 0)
}

func TestExecForwardsSignalsPastUnreadInput(t *testing.T) {
	t.Parallel()
	id := create(t)
	r := start(t, id, `for s in INT QUIT USR1 TERM; do trap "echo $s" $s; done; echo ready; while :; do sleep 0.05; done`)
	go func() { _, _ = r.stdin.Write(make([]byte, 4<<20)) }()
	r.wantLine(t, "ready")
	for name, signal := range map[string]os.Signal{"INT": syscall.SIGINT, "QUIT": syscall.SIGQUIT, "USR1": syscall.SIGUSR1, "TERM": syscall.SIGTERM} {
		harness.Must(t, r.Process.Signal(signal))
		r.wantLine(t, name)
	}
	harness.Must(t, r.Process.Signal(syscall.SIGTERM)) // the second hangs up
	r.wantStatus(t, 125)

	r = start(t, id, "echo ready; exec sleep 600")
	r.wantLine(t, "ready")
	harness.Must(t, r.Process.Signal(syscall.SIGINT))
	r.wantStatus(t, 130)
}

func TestExecEndsTheCommandWhenItsReaderLeaves(t *testing.T) {
	t.Parallel()
	id := create(t)
	r := start(t, id, "echo $$ >pid; exec yes")
	r.wantLine(t, "y")
	harness.Must(t, r.stdout.Close())
	r.wantStatus(t, 141)
	sh(t, id, "while kill -0 $(cat pid) 2>/dev/null; do sleep 0.05; done")
}

func TestExecSaysWhenItsWorkspaceIsDeleted(t *testing.T) {
	t.Parallel()
	id := create(t)
	r := start(t, id, "echo ready; exec sleep 600")
	r.wantLine(t, "ready")
	output(t, "delete", id)
	r.wantStatus(t, 125)
}

func TestAShellOnAPipeEndsWithThePipe(t *testing.T) {
	t.Parallel()
	cmd := ctl(t, "shell", create(t))
	cmd.Stdin = strings.NewReader("test -t 0 && echo size-$(stty size); (exit 5)\n")
	stdout, _ := expect(t, 5, cmd)
	contains(t, stdout, "size-24 80\r\n")
}
