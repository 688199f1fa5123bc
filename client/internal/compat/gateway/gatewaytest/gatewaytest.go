// Package gatewaytest serves a gateway's fronts on loopback for tests, and calls them.
package gatewaytest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Daemon starts a daemon for the test. With the same dir, it has the state of an earlier one.
func Daemon(t *testing.T, dir string) *private.Daemon {
	t.Helper()
	// The first listing waits for every toolchain's version, and these take seconds.
	languages, config := t.TempDir(), filepath.Join(t.TempDir(), "config.toml")
	for id := range strings.FieldsSeq("csharp go haskell java javascript kotlin pypy r racket rust scala typescript") {
		Must(t, os.WriteFile(filepath.Join(languages, id+".toml"), []byte("disabled = true\n"), 0o600))
	}
	Must(t, os.WriteFile(config, fmt.Appendf(nil, "[languages]\ndir = %q\n", languages), 0o600))
	daemon, err := privatetest.Start(context.Background(), private.Options{Config: config, Dir: dir})
	Must(t, err)
	t.Cleanup(func() { Must(t, daemon.Stop()) })
	return daemon
}

// Site is a gateway as one caller sees it.
type Site struct {
	URL, Token string
	// Stop ends the gateway before the test does.
	Stop func()
}

// Serve starts a gateway with one front. The caller has cfg.Token.
func Serve(t *testing.T, socket string, cfg gateway.Config, front func(*gateway.Core) gateway.Front) Site {
	t.Helper()
	cfg.Address, cfg.Log = "127.0.0.1:0", slog.New(slog.NewTextHandler(t.Output(), nil))
	daemon := client.New(socket, client.WithBackoff(0))
	core, err := gateway.NewCore(cfg, daemon)
	Must(t, err)
	server, err := gateway.Listen(core, front(core))
	Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- server.Serve(ctx) }()
	stop := sync.OnceFunc(func() {
		cancel()
		Must(t, <-done)
		daemon.Close()
	})
	t.Cleanup(stop)
	return Site{URL: "http://" + server.Addr().String(), Token: cfg.Token, Stop: stop}
}

// As returns the site as the holder of another token sees it.
func (s Site) As(token string) Site {
	s.Token = token
	return s
}

// Call sends a request such as "POST /run". Its body is JSON unless headers, in pairs, say otherwise.
func (s Site) Call(t *testing.T, request, body string, headers ...string) (status int, reply string) {
	t.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	Must(t, err)
	req.Close = true
	headers = append([]string{"Content-Type", "application/json", "Authorization", s.Token}, headers...)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	Must(t, err)
	defer func() { _ = resp.Body.Close() }()
	data, err := io.ReadAll(resp.Body)
	Must(t, err)
	return resp.StatusCode, string(data)
}

// Expect is Call with a check of the status, and of parts that the reply must contain.
func (s Site) Expect(t *testing.T, request, body string, status int, parts ...string) string {
	t.Helper()
	code, reply := s.Call(t, request, body)
	for _, part := range append(parts, "") {
		if code != status || !strings.Contains(reply, part) {
			t.Errorf("%s %.400s\ngot %d %.1500s\nwant %d with %.200s", request, body, code, reply, status, part)
			break
		}
	}
	return reply
}

// Alice and Bob are the secrets of the tokens in TwoTokens.
const (
	Alice = "the-secret-of-alice"
	Bob   = "the-secret-of-bob"
)

// TwoTokens returns a configuration in which Alice has three times Bob's share.
func TwoTokens() gateway.Config {
	cfg := gateway.Defaults()
	cfg.Tokens = []gateway.Token{{Secret: Alice, Tenant: "alice", Share: 3}, {Secret: Bob, Tenant: "bob"}}
	return cfg
}
