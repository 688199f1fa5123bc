package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

const testMaxFile = 3 * api.MiB

type runnerFunc func(context.Context) api.Result

func (f runnerFunc) Run(ctx context.Context, _ *api.Run) (api.Result, error) { return f(ctx), nil }

type fixture struct {
	*testing.T
	socket string
	stop   context.CancelFunc
}

// socketPath avoids t.TempDir, whose names can be too long for a socket.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "server")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return filepath.Join(dir, "s")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, run runnerFunc, adjust func(*Server)) fixture {
	files, err := store.Open(t.TempDir(), store.Options{MaxFile: testMaxFile})
	must(t, err)
	s := New(Config{
		Keeper: recordless{files: files},
		Runner: run, Store: files, MaxFile: testMaxFile, Log: slog.New(slog.DiscardHandler),
		Submissions: submissions.New(submissions.Config{}),
		Status:      func(owner.ID) api.HostStatus { return api.HostStatus{Ready: true} },
		Access:      Access{Group: &Group{ID: uint32(os.Getegid())}, IsBox: func(uint32) bool { return false }, Networks: func() []Grant { return nil }},
	})
	if adjust != nil {
		adjust(s)
	}
	socket := socketPath(t)
	listener, err := net.Listen("unix", socket)
	must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- s.Serve(ctx, listener) }()
	t.Cleanup(func() {
		stop()
		must(t, errors.Join(<-done, files.Close()))
		if held := s.bodies.held.Load(); held != 0 {
			t.Errorf("%d bytes of bodies are still counted", held)
		}
	})
	return fixture{t, socket, stop}
}

// send writes a request by hand, so that it can promise more than it holds.
func (f fixture) send(line string, length int, body string) net.Conn {
	conn, err := net.Dial("unix", f.socket)
	must(f.T, err)
	f.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%s", line, length, body)
	must(f.T, err)
	return conn
}

func (f fixture) do(line, body string) net.Conn { return f.send(line, len(body), body) }

func (f fixture) receive(conn net.Conn, status int) []byte {
	f.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(f.T, err)
	body, err := io.ReadAll(reply.Body)
	must(f.T, errors.Join(err, reply.Body.Close(), conn.Close()))
	if reply.StatusCode != status {
		f.Fatalf("got %s %s, want %d", reply.Status, body, status)
	}
	return body
}

func (f fixture) refused(conn net.Conn, status int, code api.ErrorCode) {
	f.Helper()
	var reply api.ErrorReply
	must(f.T, json.Unmarshal(f.receive(conn, status), &reply))
	if reply.Error.Code != code {
		f.Fatalf("got %+v, want %s", reply.Error, code)
	}
}

func TestEveryRefusalIsJSON(t *testing.T) {
	f := start(t, func(context.Context) api.Result { panic("a bug") }, nil)
	for _, line := range []string{"GET /", "GET /v1/files/", "GET //v1/status", "GET /v1/../v1/status", "OPTIONS *"} {
		f.refused(f.do(line, ""), 404, api.CodeNotFound)
	}
	f.refused(f.do("GET /v1/runs", ""), 405, api.CodeMethodNotAllowed)
	f.refused(f.do("GET /v1/files/abc", ""), 400, api.CodeInvalidRequest)
	f.refused(f.do("POST /v1/runs", ""), 400, api.CodeInvalidRequest)
	f.refused(f.do("POST /v1/runs", "{}"), 500, api.CodeInternal)
	f.receive(f.do("GET /v1/status", ""), 200)
}

func TestOversizeBodiesAreRefusedBeforeTheyAreSent(t *testing.T) {
	f := start(t, nil, nil)
	f.refused(f.send("POST /v1/runs", int(api.MaxRequestBytes)+1, ""), 413, api.CodeTooLarge)
	f.refused(f.send("POST /v1/files", int(testMaxFile)+1, ""), 413, api.CodeTooLarge)
}

func TestAFileComesBackUntilItIsDeleted(t *testing.T) {
	f := start(t, nil, nil)
	content := strings.Repeat("0123456789", downloadChunk/4)
	var file api.File
	must(t, json.Unmarshal(f.receive(f.do("POST /v1/files", content), 200), &file))
	path := "/v1/files/" + string(file.ID)
	if got := f.receive(f.do("GET "+path, ""), 200); string(got) != content {
		t.Errorf("%d bytes came back changed, or as %d", len(content), len(got))
	}
	f.receive(f.do("DELETE "+path, ""), 204)
	f.refused(f.do("GET "+path, ""), 404, api.CodeNotFound)
}

func TestAStalledBodyTimesOut(t *testing.T) {
	f := start(t, nil, func(s *Server) { s.stall = 500 * time.Millisecond })
	for _, conn := range []net.Conn{f.send("POST /v1/runs", 9, "{"), f.send("POST /v1/files", 9, "x"), f.send("POST /none", 9, "x")} {
		must(t, conn.SetReadDeadline(time.Now().Add(time.Minute)))
		_, err := io.ReadAll(conn)
		must(t, err)
	}
}

func TestARunOutlastsTheStallTimeOutButNotItsClient(t *testing.T) {
	const stall = time.Second
	running := make(chan context.Context)
	f := start(t, func(ctx context.Context) api.Result {
		running <- ctx
		<-ctx.Done()
		return api.Result{}
	}, func(s *Server) { s.stall = stall })
	conn := f.do("POST /v1/runs", "{}")
	ctx := <-running
	if who := ctx.Value(callerKey{}).(caller); int(who.uid) != os.Geteuid() {
		t.Errorf("the caller is %+v", who)
	}
	time.Sleep(stall + stall/4)
	must(t, ctx.Err())
	must(t, conn.Close())
	<-ctx.Done()
}

func TestShutdownCancelsARunAndStillReplies(t *testing.T) {
	t.Parallel()
	running := make(chan struct{})
	f := start(t, func(ctx context.Context) api.Result {
		close(running)
		<-ctx.Done()
		return api.Result{Message: context.Cause(ctx).Error()}
	}, nil)
	conn := f.do("POST /v1/runs", "{}")
	<-running
	f.stop()
	if body := f.receive(conn, 200); !strings.Contains(string(body), "shutting down") {
		t.Errorf("got %s", body)
	}
	if _, err := os.Lstat(f.socket); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket is still there: %v", err)
	}
}

func TestABoxUserIsRefusedOnTheSocket(t *testing.T) {
	f := start(t, nil, func(s *Server) { s.cfg.Access.IsBox = func(uint32) bool { return true } })
	f.refused(f.do("GET /v1/status", ""), 403, api.CodeForbidden)
}
