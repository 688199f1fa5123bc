package client_test

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/archive"
)

// peer is the daemon's end of an upgraded connection.
type peer struct {
	io.Reader
	io.Writer
}

func (p peer) send(kind api.FrameKind, data string) {
	_ = api.WriteFrame(p, api.Frame{Kind: kind, Data: []byte(data)})
}

func upgraded(serve func(peer)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		defer func() { _ = conn.Close() }()
		_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: "+r.Header.Get("Upgrade")+"\r\n\r\n")
		serve(peer{buffered, conn})
	}
}

func TestInputKeepsToTheWindowAndASignalPassesIt(t *testing.T) {
	const total = 3*api.InputWindowBytes + 1
	full := make(chan struct{})
	c, _ := fake(t, upgraded(func(p peer) {
		got, held := 0, 0
		for {
			frame, err := api.ReadFrame(p)
			if frame.Kind == api.FrameInput {
				got, held = got+len(frame.Data), held+len(frame.Data)
			}
			switch {
			case err != nil || held > api.InputWindowBytes:
				return
			case frame.Kind == api.FrameInputEnd && got == total:
				p.send('?', "from a newer daemon")
				p.send(api.FrameResult, `{"status":"ok"}`)
			case frame.Kind == api.FrameInput && got == api.InputWindowBytes:
				close(full)
			case frame.Kind == api.FrameResize:
				p.send(api.FrameStderr, string(frame.Data))
			case frame.Kind == api.FrameSignal:
				p.send(api.FrameStdout, string(frame.Data))
				fallthrough
			case held == api.InputWindowBytes:
				p.send(api.FrameTaken, string(binary.BigEndian.AppendUint32(nil, uint32(held))))
				held = 0
			}
		}
	}))
	var stdout, stderr strings.Builder
	process, err := c.StartCommand(t.Context(), "w", api.Command{},
		client.Streams{Stdin: strings.NewReader(strings.Repeat("x", total)), Stdout: &stdout, Stderr: &stderr})
	check(t, err)
	<-full
	check(t, process.Resize(api.TerminalSize{Rows: 2, Columns: 259}))
	check(t, process.Signal(syscall.SIGTERM))
	result, err := process.Wait()
	check(t, err)
	if result.Status != api.StatusOK || stdout.String() != "\x0f" || stderr.String() != "\x00\x02\x01\x03" {
		t.Errorf("%+v, %q, %q", result, stdout.String(), stderr.String())
	}
	if err := process.Signal(256 + 9); !errors.Is(err, client.ErrInvalidRequest) {
		t.Errorf("a signal that does not fit a byte: %v", err)
	}
}

func TestEveryEndOfACommandIsToldApart(t *testing.T) {
	never, closer := io.Pipe()
	defer func() { _ = closer.Close() }()
	_, closed := io.Pipe()
	check(t, closed.Close())
	stays := upgraded(func(p peer) {
		p.send(api.FrameStdout, "x")
		_, _ = io.Copy(io.Discard, p)
	})
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		streams client.Streams
		want    error
	}{
		"input still open": {upgraded(func(p peer) { p.send(api.FrameResult, "{}") }), client.Streams{Stdin: never}, nil},
		"refused":          {answer(404, "", ""), client.Streams{}, client.ErrNotFound},
		"over the quota":   {answer(429, "", `{"error":{"code":"quota_exceeded"}}`), client.Streams{}, client.ErrQuotaExceeded},
		"failed later":     {upgraded(func(p peer) { p.send(api.FrameError, `{"code":"unavailable"}`) }), client.Streams{}, client.ErrUnavailable},
		"hung up":          {upgraded(func(peer) {}), client.Streams{}, client.ErrConnectionLost},
		"input fails":      {stays, client.Streams{Stdin: iotest.ErrReader(io.ErrUnexpectedEOF)}, io.ErrUnexpectedEOF},
		"output fails":     {stays, client.Streams{Stdout: closed}, io.ErrClosedPipe},
		"cancelled":        {stays, client.Streams{Stdin: never}, context.Canceled},
	} {
		daemon, conns := fake(t, c.handler)
		ctx, cancel := context.WithCancel(t.Context())
		process, err := daemon.StartCommand(ctx, "w", api.Command{}, c.streams)
		if c.want == context.Canceled {
			cancel()
		}
		if err == nil {
			_, err = process.Wait()
		}
		if cancel(); !errors.Is(err, c.want) || conns.Load() != 1 {
			t.Errorf("%s: %v, after %d connections", name, err, conns.Load())
		}
	}
}

func TestACopyTakesOnlyWhatWasAskedFor(t *testing.T) {
	source, dest := t.TempDir()+"/.profile", t.TempDir()
	check(t, os.WriteFile(source, []byte("evil"), 0o644))
	c, _ := fake(t, func(w http.ResponseWriter, _ *http.Request) { _ = archive.Pack(w, source) })
	err := c.CopyFrom(t.Context(), "w", "report.txt", dest)
	if left, _ := os.ReadDir(dest); !errors.Is(err, archive.ErrInvalid) || len(left) > 0 {
		t.Errorf("%v, and left %v", err, left)
	}
}

func TestACopyOfAMissingFileSaysSo(t *testing.T) {
	c, _ := fake(t, answer(400, "", ""))
	if err := c.CopyTo(t.Context(), "w", t.TempDir()+"/absent", ""); !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestABadWorkspaceRequestIsRefusedUnsent(t *testing.T) {
	c, conns := fake(t, hangUp)
	_, create := c.CreateWorkspace(t.Context(), api.WorkspaceSpec{Limits: api.WorkspaceLimits{Idle: 5}})
	_, fork := c.ForkWorkspace(t.Context(), "", api.WorkspaceFork{})
	_, exec := c.Exec(t.Context(), "w", api.Command{Argv: []string{"\xff"}})
	_, start := c.StartCommand(t.Context(), "w", api.Command{Stdin: api.Text("x")}, client.Streams{})
	for i, err := range []error{create, fork, exec, start, c.DeleteWorkspace(t.Context(), "../images/x"), c.CopyFrom(t.Context(), "w?", "", "")} {
		if !errors.Is(err, client.ErrInvalidRequest) || conns.Load() > 0 {
			t.Errorf("call %d: %v", i, err)
		}
	}
}
