// Package server serves the daemon's HTTP API on a Unix socket.
//
//	...
//	srv := server.New(server.Config{Runner: runs, Store: files, Status: status, Access: access, Log: log})
//	err = srv.Serve(ctx, listener) // until ctx ends
//
// route.go lists every route, and each resource has its handlers in a file of its own.
// A handler returns an *api.Error to refuse a request; any other error is ours.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/judging/submissions"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/numbered"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/terminal"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/workspace"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/image"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

const (
	maxHeaderBytes = 16 << 10
	headerTimeout  = 10 * time.Second
	idleTimeout    = 5 * time.Minute
	// stallTimeout is how long a body, in either direction, may make no progress.
	stallTimeout = 30 * time.Second
	// shutdownGrace is how long cancelled work has to send its reply.
	shutdownGrace = 2 * time.Second
)

var errShuttingDown = errors.New("the daemon is shutting down")

// Config holds what a Server works with. Every field is required.
type Config struct {
	Runner     Runner
	Pipelines  PipelineRunner
	Executions Executor
	Store      *store.Store
	Images     *image.Store
	Boxes      *numbered.Set
	Workspaces *workspace.Registry
	// Submissions is closed by Serve, in time to tell the clients that wait.
	Submissions *submissions.Set
	Keeper      Keeper
	Backup      func(context.Context, io.Writer) (api.Backup, error)
	// MaxFile is the store's bound on one file.
	MaxFile   api.Size
	Status    func(viewer owner.ID) api.HostStatus
	Languages func(context.Context) []api.Language
	// Definition returns a language's file, from the host or from an image.
	Definition func(name, imageRef string) (api.LanguageDefinition, error)
	// ImageLanguages is Languages for the image with this tag or digest.
	ImageLanguages func(ctx context.Context, ref string) ([]api.Language, error)
	Access         Access
	Log            *slog.Logger
	// Metrics, if set, serves /metrics, and OnRefusal is called for each error reply.
	Metrics   http.Handler
	OnRefusal func(api.ErrorCode)
}

// Server is the HTTP API.
type Server struct {
	cfg        Config
	mux        *http.ServeMux
	bodies     budget
	stall      time.Duration
	runs       inFlight
	terminals  *terminal.Set
	executions sync.Map // owner.ID -> *atomic.Int64, counting those under way
	// serving is read-locked by every handler, and locked for good when Serve ends.
	serving sync.RWMutex
}

// New returns a server with every route registered.
func New(cfg Config) *Server {
	s := &Server{cfg: cfg, mux: http.NewServeMux(), stall: stallTimeout, terminals: terminal.NewSet(cfg.Log)}
	s.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.fail(w, r, noRoute(r)) })
	s.addRoutes()
	return s
}

// Serve answers requests until ctx ends. It then cancels the work that is left
// (see Drain), closes the listener, and returns once every handler has. If the
// caller closes the listener first, open connections are served until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	work, cancelWork := context.WithCancelCause(context.WithoutCancel(ctx))
	conns := capConnections(listener, maxConnections)
	srv := &http.Server{
		ConnState:                    conns.track,
		Handler:                      http.HandlerFunc(s.dispatch),
		BaseContext:                  func(net.Listener) context.Context { return work },
		ConnContext:                  s.identify,
		MaxHeaderBytes:               maxHeaderBytes,
		ReadHeaderTimeout:            headerTimeout,
		IdleTimeout:                  idleTimeout,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(s.cfg.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- srv.Serve(conns) }()

	var err error
	select {
	case cause := <-failed:
		if errors.Is(cause, net.ErrClosed) {
			<-ctx.Done()
		} else {
			err = fmt.Errorf("accept on %s: %w", listener.Addr(), cause)
		}
	case <-ctx.Done():
	}
	s.cfg.Submissions.Close()
	cancelWork(errShuttingDown)
	if !shutDown(srv) {
		_ = srv.Close() // Only clients that have stalled are left.
	}
	s.terminals.Close() // The handlers of their viewers return only then.
	s.serving.Lock()
	return err
}

// shutDown reports whether every request ended within the grace.
func shutDown(srv *http.Server) bool {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
	defer cancel()
	return !errors.Is(srv.Shutdown(ctx), context.DeadlineExceeded)
}
