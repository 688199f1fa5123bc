package workspaces

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

// send writes a request by hand. It promises extra bytes of body that it does not send.
func (b box) send(method, route, body string, extra int) net.Conn {
	b.Helper()
	conn, err := net.Dial("unix", b.d.Socket())
	harness.Must(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	harness.Must(b, conn.SetDeadline(time.Now().Add(harness.Patience())))
	_, err = fmt.Fprintf(conn, "%s /v1/workspaces/%s/%s HTTP/1.1\r\nHost: x\r\nUpgrade: %s\r\nContent-Length: %d\r\n\r\n%s",
		method, b.ID, route, api.CommandProtocol, len(body)+extra, body)
	harness.Must(b, err)
	return conn
}

// stall attaches a command, a download and an upload whose client does nothing more.
func (b box) stall() {
	b.Helper()
	b.sh("head -c 4000000 /dev/zero >big")
	b.send("POST", "exec", `{"argv":["yes"]}`, 0)
	b.send("GET", "files?path=big", "", 0)
	b.send("PUT", "files?path=.", "", 1000)
	b.awaitCommands(3)
	// By the time that another command has done as much, the buffers are full.
	b.sh("yes | head -c 4000000 >/dev/null")
}

func TestAClientThatBreaksTheProtocolIsToldAndItsCommandEnds(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{})
	var full bytes.Buffer
	harness.Must(t, api.WriteFrame(&full, api.Frame{Kind: api.FrameInput, Data: make([]byte, api.InputWindowBytes)}))
	for says, frames := range map[string]string{
		"not yet taken":         strings.Repeat(full.String(), 8),
		"larger than the limit": "i\xff\xff\xff\xff",
		"after its end":         "c\x00\x00\x00\x00i\x00\x00\x00\x01x",
		"not a signal":          "s\x00\x00\x00\x01\x00",
		"no terminal":           "w\x00\x00\x00\x04\x00\x01\x00\x01",
		"kind 'w' with 1 bytes": "w\x00\x00\x00\x01\x00",
		"kind 'r'":              "r\x00\x00\x00\x00",
	} {
		conn := b.send("POST", "exec", `{"argv":["sleep","3600"]}`, 0)
		// Ahead of the upgrade, which must lose nothing. The daemon may hang up before the end.
		_, _ = conn.Write([]byte(frames))
		reader := bufio.NewReader(conn)
		if reply, err := http.ReadResponse(reader, nil); err != nil || reply.StatusCode != http.StatusSwitchingProtocols {
			t.Fatalf("got %+v, %v", reply, err)
		}
		frame, err := api.ReadFrame(reader)
		for err == nil && frame.Kind == api.FrameTaken {
			frame, err = api.ReadFrame(reader)
		}
		if frame.Kind != api.FrameError || !strings.Contains(string(frame.Data), says) {
			t.Errorf("got %c %s, %v; want an error that says %q", frame.Kind, frame.Data, err, says)
		}
	}
	b.awaitCommands(0)
}

func TestClientsThatStallCannotHoldUpADelete(t *testing.T) {
	harness.HostOnly(t)
	t.Parallel()
	b := create(t, shared, api.WorkspaceSpec{})
	b.stall()
	process, _ := b.attach(t.Context(), shell("echo; sleep 3600"), nil)
	start := time.Now()
	if b.delete(); time.Since(start) > stallTimeout/2 {
		t.Errorf("it took %v", time.Since(start))
	}
	if got, err := process.Wait(); err != nil || got.Status != api.StatusCancelled || !strings.Contains(got.Message, "deleted") {
		t.Errorf("got %+v, %v", got, err)
	}
}

// stallTimeout is when the daemon would give up on a copy anyway.
const stallTimeout = 30 * time.Second
