package workspaces

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// attach streams a script, and returns once that has printed a line.
func (b box) attach(ctx context.Context, command api.Command, stdin io.Reader) (*client.Process, *bufio.Reader) {
	b.Helper()
	r, w := io.Pipe()
	process, err := b.d.Client.StartCommand(ctx, b.ID, command, client.Streams{Stdin: stdin, Stdout: w})
	harness.Must(b, err)
	go func() {
		_, err := process.Wait()
		w.CloseWithError(err)
	}()
	output := bufio.NewReader(r)
	_, err = output.ReadString('\n')
	harness.Must(b, err)
	return process, output
}

func TestACommandsResultSaysHowItEnded(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{Env: map[string]string{"A": "spec", "B": "spec"}})
	command := shell(`cat; echo $A $B $HOME $PWD >&2; exit 7`)
	command.Stdin, command.Env, command.Dir = api.Text("in\xff"), map[string]string{"B": "own"}, "/tmp"
	if got := b.exec(command); got.Status != api.StatusRuntimeError || got.ExitCode != 7 || got.Stdout.String() != "in\xff" || got.Stderr.String() != "spec own /box /tmp\n" {
		t.Errorf("got %+v, %q, %q", got, got.Stdout, got.Stderr)
	}
	if got := b.exec(api.Command{Argv: []string{"absent"}}); !got.ExecFailed || got.ExitCode != 127 || !strings.Contains(got.Message, "absent") {
		t.Errorf("got %+v", got)
	}
	if got := b.exec(api.Command{Argv: []string{"sleep", "3600"}, Timeout: api.Duration(50 * time.Millisecond)}); got.Status != api.StatusWallLimit {
		t.Errorf("got %+v", got)
	}
	if got := b.exec(shell("head -c 1000000 /dev/zero")).Stdout; got.Size != 1e6 || !got.Truncated || len(got.Bytes()) != int(api.InlineOutputBytes) {
		t.Errorf("got %d bytes of %d", len(got.Bytes()), got.Size)
	}
}

func TestBadRequestsNameTheirField(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	at := "/v1/workspaces/" + create(t, shared, api.WorkspaceSpec{}).ID
	for _, bad := range [][3]string{
		{"/v1/workspaces", `{"size":1}`, "size"},
		{"/v1/workspaces", `{"seccomp":"none"}`, "seccomp"},
		{"/v1/workspaces?wait=true", ``, "wait"},
		{at + "/fork", `{"root":true}`, "root"},
		{at + "/fork", `{"limits":{"inodes":-1}}`, "limits.inodes"},
		{at + "/exec", `{}`, "argv"},
		{at + "/exec", `{"terminal":{"rows":1,"columns":1}}`, "terminal"},
		{at + "/exec", `{"argv":["cat"],"stdin":{"id":"sha256:0"}}`, "stdin"},
	} {
		if refusal := shared.HTTP(t, "POST", bad[0], bad[1]).WantError(t, http.StatusBadRequest); refusal.Field != bad[2] {
			t.Errorf("%q: got %+v", bad, refusal)
		}
	}
}

func TestStreamsCarryFarMoreThanTheWindow(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b, input := create(t, shared, api.WorkspaceSpec{}), make([]byte, 12*api.InputWindowBytes)
	_, _ = rand.Read(input)
	var stdout, stderr bytes.Buffer
	process, err := shared.Client.StartCommand(t.Context(), b.ID, shell("cat; echo end >&2; exit 3"),
		client.Streams{Stdin: bytes.NewReader(input), Stdout: &stdout, Stderr: &stderr})
	harness.Must(t, err)
	if got, err := process.Wait(); err != nil || got.ExitCode != 3 || !bytes.Equal(stdout.Bytes(), input) || stderr.String() != "end\n" {
		t.Errorf("got %+v, %v, %d bytes and %q", got, err, stdout.Len(), &stderr)
	}
}

func TestASignalPassesInputThatNobodyReads(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	process, _ := create(t, shared, api.WorkspaceSpec{}).attach(t.Context(), shell("echo; exec sleep 3600"), rand.Reader)
	harness.Must(t, process.Signal(syscall.SIGUSR1))
	if got, err := process.Wait(); err != nil || got.Signal != int(syscall.SIGUSR1) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestATerminalIsResized(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	command := shell(`stty -echo; size=$(stty size); echo; read line; echo $size, $(stty size) >&2`)
	command.Terminal = &api.TerminalSize{Rows: 10, Columns: 20}
	stdin, keys := io.Pipe()
	defer func() { _ = keys.Close() }()
	process, output := create(t, shared, api.WorkspaceSpec{}).attach(t.Context(), command, stdin)
	harness.Must(t, process.Resize(api.TerminalSize{Rows: 30, Columns: 300}))
	_, _ = io.WriteString(keys, "\r")
	if got, err := io.ReadAll(output); err != nil || string(got) != "10 20, 30 300\r\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAHangUpWarnsACommandAndThenKillsIt(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{})
	ctx, hangUp := context.WithCancel(t.Context())
	b.attach(ctx, shell("trap ': >warned' HUP; echo $$ >pid; echo; while :; do sleep 1000 & wait || :; done"), nil)
	hangUp()
	b.awaitCommands(0)
	b.want(`ls warned; kill -0 "$(cat pid)" 2>/dev/null || echo dead`, "warned\ndead")
}

func (b box) awaitCommands(count int) {
	b.Helper()
	harness.Eventually(b, func() error {
		if got := b.describe().Usage.Commands; got != count {
			return fmt.Errorf("%d commands are attached, want %d", got, count)
		}
		return nil
	})
}
