package piston

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/private"
	"github.com/sandboxd/sandboxd/client/private/privatetest"
)

const token = "a-token-for-the-tests"

// site is the address of a gateway on loopback.
type site string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startDaemon(t *testing.T) (socket string) {
	// The first listing waits for every toolchain's version, and these take seconds.
	languages, config := t.TempDir(), filepath.Join(t.TempDir(), "config.toml")
	for _, id := range strings.Fields("csharp go haskell java javascript kotlin pypy r racket rust scala typescript") {
		must(t, os.WriteFile(filepath.Join(languages, id+".toml"), []byte("disabled = true\n"), 0o600))
	}
	must(t, os.WriteFile(config, fmt.Appendf(nil, "[languages]\ndir = %q\n", languages), 0o600))
	daemon, err := privatetest.Start(context.Background(), private.Options{Config: config})
	must(t, err)
	t.Cleanup(func() { must(t, daemon.Stop()) })
	return daemon.Socket()
}

func startGateway(t *testing.T, socket string) site {
	cfg := gateway.Defaults()
	cfg.Address, cfg.Token, cfg.Log = "127.0.0.1:0", token, slog.New(slog.NewTextHandler(t.Output(), nil))
	daemon := client.New(socket, client.WithoutRetries())
	server, err := gateway.Listen(cfg, New(daemon, cfg))
	must(t, err)
	done := make(chan error)
	go func() { done <- server.Serve(t.Context()) }()
	t.Cleanup(func() {
		must(t, <-done)
		daemon.Close()
	})
	return site("http://" + server.Addr().String() + prefix)
}

// call sends JSON with the token, unless headers, in pairs, say otherwise.
func call[T any](t *testing.T, s site, method, path, body string, headers ...string) (status int, answer T) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, string(s)+path, strings.NewReader(body))
	must(t, err)
	req.Close = true
	headers = append([]string{"Content-Type", "application/json", "Authorization", token}, headers...)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := http.DefaultClient.Do(req)
	must(t, err)
	defer func() { _ = resp.Body.Close() }()
	must(t, json.NewDecoder(resp.Body).Decode(&answer))
	return resp.StatusCode, answer
}

// execute sends the fields after some that give a slow machine time, which they may replace.
func (s site) execute(t *testing.T, language, fields string) reply {
	t.Helper()
	status, raw := call[json.RawMessage](t, s, "POST", "execute",
		`{"language":"`+language+`","version":"*","run_timeout":60000,`+fields+`}`)
	if status != http.StatusOK {
		t.Fatalf("status %d: %s", status, raw)
	}
	var r reply
	must(t, json.Unmarshal(raw, &r))
	return r
}

// source returns the field for one unnamed file.
func source(text string) string {
	quoted, _ := json.Marshal(text)
	return `"files":[{"content":` + string(quoted) + `}]`
}

// ending is a stage's code, signal, status and message, as JSON.
func ending(s *stage) string {
	text, _ := json.Marshal([]any{s.Code, s.Signal, s.Status, s.Message})
	return string(text)
}

const success = `[0,null,null,null]`
