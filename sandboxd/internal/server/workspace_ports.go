package server

import (
	"context"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/api/relay"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
)

// connectPort speaks api.ConnectionProtocol. It connects before the upgrade, so that a refusal is an ordinary reply.
func (s *Server) connectPort(w http.ResponseWriter, r *http.Request) error {
	port, err := strconv.ParseUint(r.PathValue("port"), 10, 16)
	switch {
	case err != nil || port == 0:
		return refuse.Invalid("port", "%.20q is not a number from 1 to 65535", r.PathValue("port"))
	case !strings.EqualFold(r.Header.Get("Upgrade"), api.ConnectionProtocol) || r.ContentLength != 0:
		return refuse.Request(api.CodeInvalidRequest, "connecting needs the header Upgrade: %s, and no body", api.ConnectionProtocol)
	}
	return s.inWorkspace(r, workspace.ForConnection, func(ctx context.Context, session *workspace.Session) error {
		inside, err := session.Dial(ctx, uint16(port))
		if err != nil {
			return err
		}
		defer func() { _ = inside.Close() }()
		conn, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		_ = conn.SetDeadline(time.Time{})
		if switchProtocols(conn, api.ConnectionProtocol) == nil {
			// The request's own context ends when the client has no more to send, and the answer may still be to come.
			ctx, cancel := session.Context(context.Background())
			defer cancel()
			relay.Join(ctx, relay.Buffered(conn, buffered.Reader), inside)
		}
		return nil
	})
}
