package webterm

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"
)

const postTicket = "POST " + ticketsPath

// course is a gateway as Alice sees it. Only she may use terminals.
type course struct {
	gatewaytest.Site
	t *testing.T
	// workspace is of her tenant.
	workspace string
	log       string
}

func (c course) ask(fields string) string {
	return fmt.Sprintf(`{"workspace":%q,%s}`, c.workspace, fields)
}

func (c course) ticket(fields string) string {
	c.t.Helper()
	var reply struct{ Ticket string }
	gatewaytest.Must(c.t, json.Unmarshal([]byte(c.Expect(c.t, postTicket, c.ask(fields), http.StatusCreated, "expires_at")), &reply))
	return reply.Ticket
}

// dial returns nil unless the status is 101.
func (c course) dial(ticket, origin string, status int) *browser {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	c.t.Cleanup(cancel)
	conn, response, err := websocket.Dial(ctx, c.URL+socketPath, &websocket.DialOptions{
		Subprotocols: []string{subprotocol, ticketPrefix + ticket}, HTTPHeader: http.Header{"Origin": {origin}},
	})
	if response == nil || response.StatusCode != status {
		c.t.Fatalf("got %v, want %d", err, status)
	}
	if log, err := os.ReadFile(c.log); err != nil || ticket != "" && strings.Contains(string(log), ticket) {
		c.t.Errorf("the log has the ticket, or %v", err)
	}
	if conn == nil {
		return nil
	}
	conn.SetReadLimit(api.MaxFrameBytes)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	return &browser{t: c.t, ctx: ctx, conn: conn}
}

func (c course) open(fields string) *browser {
	c.t.Helper()
	return c.dial(c.ticket(fields), "https://course.example", http.StatusSwitchingProtocols)
}

type browser struct {
	t    *testing.T
	ctx  context.Context
	conn *websocket.Conn
	// seen has all messages so far.
	seen string
}

func (b *browser) send(kind websocket.MessageType, text string) {
	b.t.Helper()
	gatewaytest.Must(b.t, b.conn.Write(b.ctx, kind, []byte(text)))
}

func (b *browser) await(text string) {
	b.t.Helper()
	for !strings.Contains(b.seen, text) {
		_, data, err := b.conn.Read(b.ctx)
		if err != nil {
			b.t.Fatalf("%v, with no %q in %q", err, text, b.seen)
		}
		b.seen += string(data)
	}
}

func TestATicketOpensOneTerminalOfItsTenant(t *testing.T) {
	socket := gatewaytest.Daemon(t, "").Socket()
	daemon := client.New(socket)
	defer daemon.Close()
	create := func(tenant string) string {
		workspace, err := daemon.CreateWorkspace(t.Context(), api.WorkspaceSpec{Tenant: tenant, Limits: api.WorkspaceLimits{Memory: 64 * api.MiB}})
		gatewaytest.Must(t, err)
		return workspace.ID
	}
	cfg := gatewaytest.TwoTokens()
	cfg.Token, cfg.Tokens[0].Terminals = "the-secret-of-the-token-file", true
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	gatewaytest.Must(t, err)
	t.Cleanup(func() { _ = log.Close() })
	site := gatewaytest.Serve(t, socket, cfg, func(core *gateway.Core) gateway.Front {
		core.Config.Log = slog.New(slog.NewTextHandler(log, nil))
		return New(core)
	})
	own := create("alice")
	run := func(name string, test func(*testing.T, course)) {
		t.Run(name, func(t *testing.T) { test(t, course{site.As(gatewaytest.Alice), t, own, log.Name()}) })
	}

	run("only an allowed token gets tickets, and only for its tenant", func(t *testing.T, c course) {
		const main = `"terminal":"main"`
		c.As("").Expect(t, postTicket, c.ask(main), http.StatusUnauthorized)
		c.As(c.ticket(main)).Expect(t, postTicket, c.ask(main), http.StatusUnauthorized)
		c.As(cfg.Token).Expect(t, postTicket, c.ask(main), http.StatusForbidden, "terminals = true")
		bobs := create("bob")
		for _, c.workspace = range []string{create(""), "absent", bobs} {
			c.Expect(t, postTicket, c.ask(main), http.StatusNotFound, `the tenant \"alice\" has no workspace`)
		}
		c.As(gatewaytest.Bob).Expect(t, postTicket, c.ask(main), http.StatusForbidden)
	})
	run("a bad request gets no ticket", func(t *testing.T, c course) {
		for fields, want := range map[string]string{
			`"record":true`:                                 "terminal: must be",
			`"terminal":"../a"`:                             "terminal: must be",
			`"terminal":"a","readonly":true`:                "unknown field",
			`"terminal":"a"}{"read_only":true`:              "goes on",
			`"terminal":"a","read_only":true,"record":true`: "record:",
			`"terminal":"a","origin":"https://a.example/"`:  "origin:",
		} {
			c.Expect(t, postTicket, c.ask(fields), http.StatusBadRequest, want)
		}
	})
	run("a ticket works once, and only for its origin", func(t *testing.T, c course) {
		const origin, fields = "https://course.example", `"terminal":"once","origin":"https://course.example"`
		ticket := c.ticket(fields)
		c.dial(ticket, origin, http.StatusSwitchingProtocols).await(`"type":"resize"`)
		for _, wrong := range []string{ticket, "", gatewaytest.Alice} {
			c.dial(wrong, origin, http.StatusUnauthorized)
		}
		c.dial(c.ticket(fields), "https://other.example", http.StatusForbidden)
	})
	run("a shell survives a drop, and is watched and recorded", func(t *testing.T, c course) {
		const watch = `"terminal":"main","read_only":true`
		c.open(watch).await(`{"type":"error","message":"the workspace has no terminal`)
		first := c.open(`"terminal":"main"`)
		first.send(websocket.MessageBinary, "kept=42; echo first-$kept $TERM\n")
		first.await("first-42 xterm-256color")
		gatewaytest.Must(t, first.conn.CloseNow())

		watcher, second := c.open(watch), c.open(`"terminal":"main","record":true`)
		watcher.await("first-42")
		watcher.send(websocket.MessageBinary, "kept=spoilt\n")
		second.send(websocket.MessageText, `{"type":"resize","rows":30,"columns":100}`)
		watcher.await(`{"type":"resize","rows":30,"columns":100}`)
		second.send(websocket.MessageBinary, "echo second-$kept $(stty size); exit 3\n")
		for _, b := range []*browser{watcher, second} {
			b.await("second-42 30 100")
			b.await(`{"type":"exit","result":{"status":"runtime_error","exit_code":3`)
			if _, _, err := b.conn.Read(b.ctx); websocket.CloseStatus(err) != websocket.StatusNormalClosure {
				t.Errorf("the socket ended with %v", err)
			}
		}
		recording, err := daemon.Recording(t.Context(), c.workspace, "main")
		gatewaytest.Must(t, err)
		defer func() { _ = recording.Close() }()
		if cast, err := io.ReadAll(recording); !strings.Contains(string(cast), "second-42") {
			t.Errorf("got %s, %v", cast, err)
		}
	})
	run("a bad message ends only its socket", func(t *testing.T, c course) {
		b := c.open(`"terminal":"bad"`)
		b.send(websocket.MessageBinary, "kept=42; echo set-$kept\n")
		b.await("set-42")
		b.send(websocket.MessageText, `{"type":"resize"}`)
		b.await(`"type":"error","message":"a text message`)

		b = c.open(`"terminal":"bad"`)
		b.await("set-42")
		b.send(websocket.MessageBinary, strings.Repeat("x", maxMessageBytes+1))
		var err error
		for err == nil {
			_, _, err = b.conn.Read(b.ctx)
		}
		if websocket.CloseStatus(err) != websocket.StatusMessageTooBig {
			t.Errorf("the socket ended with %v", err)
		}
		b = c.open(`"terminal":"bad"`)
		b.send(websocket.MessageBinary, "echo still-$kept\n")
		b.await("still-42")
	})
}
