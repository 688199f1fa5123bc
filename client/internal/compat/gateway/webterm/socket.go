package webterm

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// A page offers two subprotocols: ours, and its ticket. That is the one header that a
	// page can set, and unlike a URL it stays out of the logs of proxies.
	subprotocol  = "sandboxd-terminal"
	ticketPrefix = "ticket."

	maxMessageBytes = 64 << 10
	pingInterval    = 20 * time.Second
	// patience is how long a page has to answer a ping or take a message.
	patience = 30 * time.Second
)

// message is a text message. A terminal's input and output are binary ones.
type message struct {
	Type messageType `json:"type"`
	// Rows and Columns belong to a resize.
	Rows    uint16             `json:"rows,omitzero"`
	Columns uint16             `json:"columns,omitzero"`
	Result  *api.CommandResult `json:"result,omitempty"`
	Message string             `json:"message,omitempty"`
	// Retry says that a new socket may not meet this error.
	Retry bool `json:"retry,omitzero"`
}

type messageType string

const (
	typeResize messageType = "resize"
	typeExit   messageType = "exit"
	typeError  messageType = "error"
)

var errBadMessage = errors.New(`a text message must be {"type": "resize", "rows": N, "columns": N}, with both above zero`)

func offeredTicket(r *http.Request) string {
	for offer := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if secret, ok := strings.CutPrefix(strings.TrimSpace(offer), ticketPrefix); ok {
			return secret
		}
	}
	return ""
}

func (s *service) serveSocket(w http.ResponseWriter, r *http.Request) {
	// A caller that is turned away keeps none of the connections. An upgrade replaces this.
	w.Header().Set("Connection", "close")
	t, ok := s.tickets.redeem(offeredTicket(r))
	if !ok {
		refuse(w, http.StatusUnauthorized, "the ticket is missing, wrong, used or expired: offer the subprotocols "+subprotocol+" and "+ticketPrefix+"TICKET")
		return
	}
	defer s.tickets.release(t)
	if t.Origin != "" && !strings.EqualFold(t.Origin, r.Header.Get("Origin")) {
		refuse(w, http.StatusForbidden, "the ticket is for the pages of another origin")
		return
	}
	// The library would admit only our own origin, and we serve no page. Another site gains
	// nothing by that: a browser adds no ticket by itself, as it does a cookie.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{subprotocol}, InsecureSkipVerify: true})
	if err != nil {
		return // Accept has replied.
	}
	conn.SetReadLimit(maxMessageBytes)
	log := s.core.Config.Log.With("tenant", t.caller.Tenant(""), "workspace", t.Workspace, "terminal", t.Terminal, "address", r.RemoteAddr)
	log.Info("a terminal's socket opened", "read_only", t.ReadOnly)
	s.relay(r.Context(), conn, t.grant)
	log.Info("a terminal's socket closed")
}

// relay joins conn to the terminal until one of them ends, and closes conn.
func (s *service) relay(ctx context.Context, conn *websocket.Conn, g grant) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { _ = conn.CloseNow() }()
	attached, leave := context.WithCancelCause(ctx)
	defer leave(nil)

	p := page{ctx, conn}
	keys, keyboard := io.Pipe()
	viewer, err := s.attach(attached, g, client.ViewerStreams{Stdin: keys, Stdout: p, Resized: func(size api.TerminalSize) {
		p.send(message{Type: typeResize, Rows: size.Rows, Columns: size.Columns})
	}})
	var result *api.CommandResult
	if err == nil {
		helpers.Go(func() { leave(p.receive(keyboard, viewer)) })
		helpers.Go(func() { leave(p.ping()) })
		result, err = viewer.Wait()
	}
	_ = keys.Close()
	if p.isGone(err) {
		return
	} else if err == nil {
		result.Traffic = nil // It is for the operator.
		p.send(message{Type: typeExit, Result: result})
	} else {
		p.send(s.explain(err))
	}
	_ = conn.Close(websocket.StatusNormalClosure, "")
}

func (s *service) attach(ctx context.Context, g grant, streams client.ViewerStreams) (*client.Viewer, error) {
	if g.ReadOnly {
		return s.daemon.AttachTerminal(ctx, g.Workspace, g.Terminal, true, streams)
	}
	spec := api.TerminalSpec{Name: g.Terminal, Reuse: true, Record: g.Record, Env: map[string]string{"TERM": "xterm-256color"}}
	return s.daemon.StartTerminal(ctx, g.Workspace, spec, streams)
}

// explain shows only what concerns the ticket's own workspace.
func (s *service) explain(err error) message {
	if errors.Is(err, errBadMessage) {
		return message{Type: typeError, Message: errBadMessage.Error()}
	}
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		switch refusal.Code {
		case api.CodeNotFound, api.CodeInUse, api.CodeQuotaExceeded:
			return message{Type: typeError, Message: refusal.Message}
		}
	}
	status, text := s.core.Explain(err)
	return message{Type: typeError, Message: text, Retry: status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests}
}

// page is the other end of a socket.
type page struct {
	ctx  context.Context
	conn *websocket.Conn
}

// errGone marks a failure of the socket itself.
var errGone = errors.New("the page has gone")

func (p page) isGone(err error) bool { return errors.Is(err, errGone) || p.ctx.Err() != nil }

// Write sends output.
func (p page) Write(data []byte) (int, error) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if p.conn.Write(ctx, websocket.MessageBinary, data) != nil {
		return 0, errGone
	}
	return len(data), nil
}

func (p page) send(m message) {
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	_ = wsjson.Write(ctx, p.conn, m) // A failure closes the socket, which receive then sees.
}

func (p page) receive(keyboard io.Writer, viewer *client.Viewer) error {
	for {
		kind, data, err := p.conn.Read(p.ctx)
		if err != nil {
			return errGone
		}
		if kind == websocket.MessageBinary {
			_, _ = keyboard.Write(data) // It fails only once the viewer has ended.
			continue
		}
		var m message
		if json.Unmarshal(data, &m) != nil || m.Type != typeResize || viewer.Resize(api.TerminalSize{Rows: m.Rows, Columns: m.Columns}) != nil {
			return errBadMessage
		}
	}
}

// ping returns once the page no longer answers. Otherwise one that vanished would keep its workspace in use.
func (p page) ping() error {
	for {
		select {
		case <-p.ctx.Done():
			return errGone
		case <-time.After(pingInterval):
		}
		ctx, cancel := context.WithTimeout(p.ctx, patience)
		err := p.conn.Ping(ctx)
		cancel()
		if err != nil {
			return errGone
		}
	}
}
