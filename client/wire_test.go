package client_test

import (
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// fake stands in for a daemon that misbehaves, and counts its connections.
func fake(t *testing.T, handler http.HandlerFunc, options ...client.Option) (*client.Client, *atomic.Int32) {
	dir, err := os.MkdirTemp("", "fake-") // t.TempDir is too long for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "sock"))
	check(t, err)
	conns := new(atomic.Int32)
	server := &http.Server{Handler: handler, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			conns.Add(1)
		}
	}}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return connect(t, listener.Addr().String(), options...), conns
}

func TestARunIsNotSentAgainWhenTheDaemonHangsUp(t *testing.T) {
	var runs atomic.Int32
	c, _ := fake(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		// net/http retries only on a connection that has worked before.
		if runs.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, `{"status":"ok"}`)
	})
	run := api.Run{Argv: []string{"true"}}
	_, err := c.Run(t.Context(), run)
	check(t, err)
	if _, err := c.Run(t.Context(), run); !errors.Is(err, client.ErrConnectionLost) || runs.Load() != 2 {
		t.Errorf("got %v after %d requests", err, runs.Load())
	}
}

func TestCallsInTurnShareAConnectionAndIgnoreNewFields(t *testing.T) {
	c, conns := fake(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"ready":true,"added_later":1}`+strings.Repeat("\n", 8<<10))
	})
	for range 10 {
		_, err := c.Status(t.Context())
		check(t, err)
	}
	if n := conns.Load(); n != 1 {
		t.Errorf("%d connections", n)
	}
}

func TestWhatTheWireWouldChangeIsRefusedUnsent(t *testing.T) {
	c, conns := fake(t, func(http.ResponseWriter, *http.Request) {})
	bad := "a\xff"
	for _, test := range []struct {
		field string
		run   api.Run
	}{
		{"argv[1]", api.Run{Argv: []string{"echo", bad}}},
		{"env", api.Run{Env: map[string]string{bad: "v"}}},
		{"env", api.Run{Env: map[string]string{"K": bad}}},
		{"files", api.Run{Files: map[string]api.Source{bad: api.Text("")}}},
		{"stdin", api.Run{Stdin: api.Source{Text: &bad}}},
		{"collect[0]", api.Run{Collect: []string{bad}}},
		{"tenant", api.Run{Tenant: bad}},
		{"limits.cpu_ms", api.Run{Limits: api.Limits{CPU: 500}}},
	} {
		_, err := c.Run(t.Context(), test.run)
		var refusal *api.Error
		if !errors.As(err, &refusal) || refusal.Field != test.field || !errors.Is(err, client.ErrInvalidRequest) {
			t.Errorf("%s: got %v", test.field, err)
		}
	}
	for _, id := range []api.FileID{"", "../status", "sha256:abc"} {
		if err := c.Delete(t.Context(), id); !errors.Is(err, client.ErrInvalidRequest) {
			t.Errorf("Delete(%q): %v", id, err)
		}
	}
	if conns.Load() != 0 {
		t.Error("something was sent")
	}
}

func TestAMissingDaemonIsExplained(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "none")
	_, err := connect(t, socket).Status(t.Context())
	if !errors.Is(err, client.ErrNoDaemon) || !strings.Contains(err.Error(), socket+": start sandboxd") {
		t.Errorf("got %v", err)
	}
}

func TestPartOfAnOutputDoesNotPassForAllOfIt(t *testing.T) {
	part := "abc"
	if _, err := connect(t, "").OpenOutput(t.Context(), api.Output{Text: &part, Size: 4, Truncated: true}); err == nil {
		t.Error("no error")
	}
}
