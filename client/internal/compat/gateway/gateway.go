// Package gateway serves other sandboxes' HTTP APIs over TCP, behind one set of
// tokens, limits and queues.
//
//	core, err := gateway.NewCore(gateway.Defaults(), sandbox)
//	server, err := gateway.Listen(core, piston.New(core, false))
//	err = server.Serve(ctx) // until ctx ends
//
// A handler gets only requests that passed every check. Its body is in memory and
// within MaxBody, and its context names the caller and ends after Timeout. Front
// has the exceptions.
package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"
)

const (
	maxHeaderBytes = 16 << 10
	maxConnections = 2 * maxOpenRequests
	headerTimeout  = 10 * time.Second
	// transferTimeout is the time to send a request, and that to take a reply.
	transferTimeout = 30 * time.Second
	idleTimeout     = time.Minute
	shutdownGrace   = 5 * time.Second
)

// Front is one API.
type Front struct {
	// Owns reports whether a request is for this front. The first that does gets it.
	Owns func(*http.Request) bool
	// Streams, if set, reports whether the handler reads and bounds the request's body itself.
	Streams func(*http.Request) bool
	// Ticketed, if set, reports whether the handler admits and bounds the request itself. Such
	// a request has no caller and no time-out, and has passed only the limit on its address.
	Ticketed func(*http.Request) bool
	Handler  http.Handler
	// Refuse writes an error in the peer's shape.
	Refuse func(w http.ResponseWriter, status int, message string)
}

// Server is a gateway that has its port.
type Server struct {
	cfg      Config
	core     *Core
	fronts   []Front
	listener net.Listener
	rates    rates
}

// Listen takes the port.
func Listen(core *Core, fronts ...Front) (*Server, error) {
	cfg := core.Config
	s := &Server{cfg: cfg, core: core, fronts: fronts}
	// The address that is checked is the one that is bound, whatever a name resolves to next.
	address, err := net.ResolveTCPAddr("tcp", cfg.Address)
	if err != nil {
		return nil, fmt.Errorf("listen on %q: %w", cfg.Address, err)
	}
	if !core.hasTokens() && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("%q is not a loopback address, so it needs a token", cfg.Address)
	}
	if s.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, err
	}
	return s, nil
}

// Addr returns the address that was bound.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Serve answers requests until ctx ends, which also cancels those under way.
func (s *Server) Serve(ctx context.Context) error {
	srv := &http.Server{
		Handler:                      http.HandlerFunc(s.dispatch),
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		ConnState:                    limitConnections(maxConnections),
		MaxHeaderBytes:               maxHeaderBytes,
		ReadHeaderTimeout:            headerTimeout,
		ReadTimeout:                  transferTimeout,
		WriteTimeout:                 s.cfg.Timeout + 2*transferTimeout,
		IdleTimeout:                  idleTimeout,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(s.cfg.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- srv.Serve(s.listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("serve on %s: %w", s.Addr(), err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	if srv.Shutdown(grace) != nil {
		return srv.Close()
	}
	return nil
}

// WriteJSON sends a reply.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only once the caller has gone.
}
