// Package judge0 answers the HTTP API of Judge0 CE with a sandboxd daemon or a fleet.
//
//	service, err := judge0.New(core, judge0.Config{})
//	defer service.Close()
//	server, err := gateway.Listen(core, service.Front())
//
// It keeps no state. A token is the idempotency key of a single run in the durable queue,
// and all that is shown of a submission is read from there.
package judge0

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const (
	// apiVersion is the release of Judge0 whose API this is.
	apiVersion = "1.13.1"
	// extraPrefix is where the routes are again, as those of Judge0 Extra CE.
	extraPrefix = "/extra"
	maxBatch    = 20
	// usualQueue is how many of a tenant's submissions a daemon lets wait by default.
	usualQueue = 10000
)

// Config holds the settings that only this front has.
type Config struct {
	// Keep is how long a token works after its submission has ended. Zero leaves that to the sandbox.
	Keep time.Duration
	// CallbackHosts are the hosts, or hosts and ports, that a callback_url may name.
	CallbackHosts []string
	// Version is sandboxd's.
	Version string
}

// Service is the API.
type Service struct {
	cfg       Config
	core      *gateway.Core
	callbacks *callbacks
	notifier  *notifier
}

// New returns a service, which takes up the callbacks that an earlier one left unsent.
func New(core *gateway.Core, cfg Config) (*Service, error) {
	if cfg.Keep < 0 {
		return nil, errors.New("the time to keep results must not be negative")
	}
	callbacks, err := newCallbacks(cfg.CallbackHosts)
	if err != nil {
		return nil, err
	}
	s := &Service{cfg: cfg, core: core, callbacks: callbacks}
	s.notifier = startNotifier(s)
	return s, nil
}

// Close stops sending callbacks. Submissions go on. Call it once no request is being served.
func (s *Service) Close() { s.notifier.close() }

// Front returns the API for a gateway. It owns every request, so it goes last.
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
		"GET /version":        func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(versionAt(r))) },
		"POST /authenticate":  func(http.ResponseWriter, *http.Request) {}, // The gateway has checked the token.
		"/": func(w http.ResponseWriter, _ *http.Request) {
			refuse(w, http.StatusNotFound, "this method and path are not supported")
		},
	} {
		mux.HandleFunc(pattern, handler)
		mux.HandleFunc(strings.Replace(pattern, "/", extraPrefix+"/", 1), handler)
	}
	mux.Handle(extraPrefix, http.NotFoundHandler()) // The mux would redirect it for ever.
	// Clients often write "/submissions/?wait=true".
	trimmed := func(w http.ResponseWriter, r *http.Request) {
		if p := r.URL.Path; len(p) > 1 && p[len(p)-1] == '/' {
			r = r.Clone(r.Context())
			r.URL.Path, r.URL.RawPath = p[:len(p)-1], ""
		}
		mux.ServeHTTP(w, r)
	}
	return gateway.Front{Owns: func(*http.Request) bool { return true }, Handler: http.HandlerFunc(trimmed), Refuse: refuse}
}

func isExtra(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, extraPrefix+"/") }

// versionAt returns the version, by which a client knows what the languages' ids mean.
func versionAt(r *http.Request) string {
	if isExtra(r) {
		return apiVersion + "-extra"
	}
	return apiVersion
}

type errorReply struct {
	Token string `json:"token,omitempty"`
	Error string `json:"error"`
}

func refuse(w http.ResponseWriter, status int, message string) {
	gateway.WriteJSON(w, status, errorReply{Error: message})
}

// fail answers for the sandbox. Judge0 reports a full queue with 503.
func (s *Service) fail(w http.ResponseWriter, err error) {
	status, message := s.core.Explain(err)
	if status == http.StatusTooManyRequests {
		status = http.StatusServiceUnavailable
	}
	refuse(w, status, message)
}
