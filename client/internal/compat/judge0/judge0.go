// Package judge0 answers the HTTP API of Judge0 CE with a sandboxd daemon or a fleet.
//
//	service, err := judge0.New(judge0.Config{Client: c, Keep: time.Hour, Log: log})
//	defer service.Close()
//	server, err := gateway.Listen(cfg, service.Front())
package judge0

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const (
	// apiVersion is the release of Judge0 whose API this is.
	apiVersion = "1.13.1"
	maxBatch   = 20
	// maxQueue bounds the submissions that wait, run or are being called back.
	maxQueue = 100
)

// Config holds what a Service works with.
type Config struct {
	Client gateway.Sandbox
	// Remote says that programs run on other hosts, so that this one's cores do not bound how many.
	Remote bool
	// Keep is how long a result stays, unless memory runs short first.
	Keep time.Duration
	// CallbackHosts are the hosts, or hosts and ports, that a callback_url may name.
	CallbackHosts []string
	// Version is sandboxd's.
	Version string
	Log     *slog.Logger
}

// Service is the API, with the submissions that it remembers.
type Service struct {
	cfg       Config
	catalog   catalogCache
	store     *store
	callbacks *callbacks
	// queued and running are semaphores.
	queued, running chan struct{}

	life    context.Context
	end     context.CancelFunc
	workers sync.WaitGroup
}

// New returns a service. It does not call the daemon.
func New(cfg Config) (*Service, error) {
	if cfg.Keep <= 0 {
		return nil, errors.New("the time to keep results must be above zero")
	}
	callbacks, err := newCallbacks(cfg.CallbackHosts)
	if err != nil {
		return nil, err
	}
	parallel := 2 * runtime.NumCPU()
	if cfg.Remote {
		parallel = maxQueue
	}
	s := &Service{
		cfg: cfg, store: newStore(cfg.Keep, maxKeptBytes), callbacks: callbacks,
		queued: make(chan struct{}, maxQueue), running: make(chan struct{}, parallel),
	}
	s.life, s.end = context.WithCancel(context.Background())
	return s, nil
}

// Close cancels the submissions under way. Call it once no request is being served.
func (s *Service) Close() {
	s.end()
	s.workers.Wait()
}

// Front returns the API for a gateway.
func (s *Service) Front() gateway.Front {
	mux := http.NewServeMux()
	for pattern, handler := range map[string]http.HandlerFunc{
		"POST /submissions":           s.create,
		"POST /submissions/batch":     s.createBatch,
		"GET /submissions/batch":      s.getBatch,
		"GET /submissions/{token}":    s.get,
		"DELETE /submissions/{token}": s.delete,
		"GET /submissions": func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, http.StatusForbidden, "listing submissions is not supported: ask for them by token")
		},
		"GET /languages":      s.listLanguages,
		"GET /languages/all":  s.listLanguages,
		"GET /languages/{id}": s.getLanguage,
		"GET /statuses":       listStatuses,
		"GET /about":          s.about,
		"GET /config_info":    s.configInfo,
		"GET /version":        func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(apiVersion)) },
		"POST /authenticate":  func(http.ResponseWriter, *http.Request) {}, // The gateway has checked the token.
		"/": func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, http.StatusNotFound, "this method and path are not supported")
		},
	} {
		mux.HandleFunc(pattern, handler)
	}
	// Clients often write "/submissions/?wait=true".
	trimmed := func(w http.ResponseWriter, r *http.Request) {
		if p := r.URL.Path; len(p) > 1 && p[len(p)-1] == '/' {
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = p[:len(p)-1], ""
		}
		mux.ServeHTTP(w, r)
	}
	return gateway.Front{Prefix: "/", Handler: http.HandlerFunc(trimmed), Refuse: refuse}
}

type errorReply struct {
	Token string `json:"token,omitempty"`
	Error string `json:"error"`
}

func refuse(w http.ResponseWriter, status int, message string) {
	gateway.WriteJSON(w, status, errorReply{Error: message})
}
