package workspaces

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/relay"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// shout answers with all that it was sent, in capitals, once that has ended.
const shout = `perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 5, LocalAddr => "127.0.0.1:7000") or die $!;
	fork and exit; undef $/; while ($c = $s->accept) { print $c uc <$c>; close $c }' >/dev/null 2>&1`

func wantShout(t *testing.T, conn net.Conn, err error) {
	t.Helper()
	harness.Must(t, err)
	sent := strings.Repeat("quiet", 100_000)
	_, err = io.WriteString(conn, sent)
	harness.Must(t, errors.Join(err, conn.(relay.Conn).CloseWrite()))
	if got, err := io.ReadAll(conn); errors.Join(err, conn.Close()) != nil || string(got) != strings.ToUpper(sent) {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestAPortIsReachedByTheDialerAndByForward(t *testing.T) {
	t.Parallel()
	b, other := create(t, shared, api.WorkspaceSpec{Name: "server"}), create(t, shared, api.WorkspaceSpec{})
	b.sh(shout)
	conn, err := shared.Client.DialWorkspace(t.Context(), "server", 7000)
	wantShout(t, conn, err)
	_, err = shared.Client.DialWorkspace(t.Context(), other.ID, 7000)
	wantRefusal(t, err, api.CodeInUse)
	// The host's own loopback has a server on this port.
	_, err = shared.Client.DialWorkspace(t.Context(), b.ID, listed.Listener.Addr().(*net.TCPAddr).AddrPort().Port())
	wantRefusal(t, err, api.CodeInUse)

	binary, err := privatetest.Binary("sandboxctl")
	harness.Must(t, err)
	forward := exec.CommandContext(t.Context(), binary, "--socket", shared.Socket(), "workspace", "forward", "server", "0:7000")
	out, err := forward.StdoutPipe()
	harness.Must(t, errors.Join(err, forward.Start()))
	line, err := bufio.NewReader(out).ReadString('\n')
	harness.Must(t, err)
	conn, err = net.Dial("tcp", strings.TrimSuffix(line, " -> 7000\n"))
	wantShout(t, conn, err)
	harness.Must(t, errors.Join(forward.Process.Signal(os.Interrupt), forward.Wait()))

	open, err := shared.Client.DialWorkspace(t.Context(), b.ID, 7000)
	harness.Must(t, err)
	b.stop()
	if n, _ := io.Copy(io.Discard, open); n != 0 || open.Close() != nil {
		t.Errorf("read %d bytes from a stopped workspace", n)
	}
}
