// Package gateway serves other sandboxes' HTTP APIs over TCP, behind common
// limits and one token.
//
//	cfg := gateway.Defaults()
//	server, err := gateway.Listen(cfg, gateway.Front{Prefix: "/", Handler: h, Refuse: refuse})
//	err = server.Serve(ctx) // until ctx ends
//
// A handler gets only requests that passed every check. Its body is in memory
// and within MaxBody, and its context ends after Timeout.
package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	maxHeaderBytes = 16 << 10
	maxConnections = 1024
	minTokenBytes  = 16
	headerTimeout  = 10 * time.Second
	// transferTimeout is the time to send a request, and that to take a reply.
	transferTimeout = 30 * time.Second
	idleTimeout     = time.Minute
	shutdownGrace   = 5 * time.Second
)

// Config holds the settings that every front shares.
type Config struct {
	// Address is a host and a port. One that is not loopback needs a Token.
	Address string
	Token   string
	MaxBody api.Size
	// MaxInFlight bounds the requests that are being answered.
	MaxInFlight int
	// Rate is the requests a second from one address. Twice as many may come at once.
	Rate int
	// Timeout bounds the work on one request.
	Timeout time.Duration
	Log     *slog.Logger
}

// Defaults returns a configuration for loopback, on Judge0's port.
func Defaults() Config {
	return Config{Address: "127.0.0.1:2358", MaxBody: 8 * api.MiB, MaxInFlight: 64, Rate: 200, Timeout: 3 * time.Minute, Log: slog.Default()}
}

// Front is one peer's API.
type Front struct {
	// Prefix begins the paths that it answers. The longest one wins.
	Prefix  string
	Handler http.Handler
	// Refuse writes an error in the peer's shape.
	Refuse func(w http.ResponseWriter, status int, message string)
}

// Server is a gateway that has its port.
type Server struct {
	cfg      Config
	fronts   []Front
	listener net.Listener
	rates    rates
	inFlight chan struct{}
}

// Listen checks the configuration and takes the port.
func Listen(cfg Config, fronts ...Front) (*Server, error) {
	switch {
	case cfg.MaxBody <= 0 || cfg.MaxInFlight <= 0 || cfg.Rate <= 0 || cfg.Timeout <= 0:
		return nil, errors.New("the body size, requests in flight, rate and time-out must all be above zero")
	case cfg.Token != "" && (len(cfg.Token) < minTokenBytes || strings.ContainsFunc(cfg.Token, func(r rune) bool { return r <= ' ' || r > '~' })):
		return nil, fmt.Errorf("the token must have at least %d printable ASCII characters and no space", minTokenBytes)
	}
	// The address that is checked is the one that is bound, whatever a name resolves to next.
	address, err := net.ResolveTCPAddr("tcp", cfg.Address)
	if err != nil {
		return nil, fmt.Errorf("listen on %q: %w", cfg.Address, err)
	}
	if cfg.Token == "" && !address.IP.IsLoopback() {
		return nil, fmt.Errorf("%q is not a loopback address, so it needs a token", cfg.Address)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	return &Server{cfg: cfg, fronts: fronts, listener: listener, inFlight: make(chan struct{}, cfg.MaxInFlight)}, nil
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
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only once the caller has gone.
}
