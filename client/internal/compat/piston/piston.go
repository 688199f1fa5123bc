// Package piston answers version 2 of Piston's HTTP API from a daemon or a fleet.
//
//	cfg := gateway.Defaults()
//	server, err := gateway.Listen(cfg, piston.New(client.New(""), cfg))
//
// It serves GET /api/v2/runtimes and POST /api/v2/execute, and keeps no state.
package piston

import (
	"context"
	"errors"
	"log/slog"
	"mime"
	"net/http"
	"strings"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/fleet"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const prefix = "/api/v2/"

type handler struct {
	daemon gateway.Sandbox
	// timeout ends a request, so no run may ask for longer.
	timeout api.Duration
	log     *slog.Logger
}

// New returns the front for a gateway with this configuration.
func New(daemon gateway.Sandbox, cfg gateway.Config) gateway.Front {
	h := &handler{daemon: daemon, timeout: api.Duration(cfg.Timeout), log: cfg.Log}
	return gateway.Front{Prefix: prefix, Handler: h, Refuse: refuse}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	switch r.Method + " " + strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, prefix), "/") {
	case "GET runtimes", "HEAD runtimes":
		err = h.runtimes(w, r)
	case "POST execute":
		err = h.execute(w, r)
	default:
		refuse(w, http.StatusNotFound, "Not Found")
	}
	if err != nil {
		h.fail(w, err)
	}
}

func (h *handler) runtimes(w http.ResponseWriter, r *http.Request) error {
	languages, err := h.daemon.Languages(r.Context())
	if err == nil {
		gateway.WriteJSON(w, http.StatusOK, runtimesOf(languages))
	}
	return err
}

func (h *handler) execute(w http.ResponseWriter, r *http.Request) error {
	// npm's piston-client sends its JSON as text/plain.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" && kind != "text/plain" {
		refuse(w, http.StatusUnsupportedMediaType, "requests must be of type application/json")
		return nil
	}
	ctx := r.Context()
	languages, err := h.daemon.Languages(ctx)
	if err != nil {
		return err
	}
	host, err := h.daemon.Status(ctx)
	if err != nil {
		return err
	}
	most := host.Maximums
	most.Wall, most.CPU = min(most.Wall, h.timeout), min(most.CPU, h.timeout)
	rt, execution, err := translate(r.Body, runtimesOf(languages), most)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return nil
	}
	result, err := h.daemon.Execute(ctx, execution)
	if err != nil {
		return err
	}
	out := reply{Language: rt.Language, Version: rt.Version}
	if build := result.Compile; build != nil {
		// Piston repeats a failed build as the run.
		out.Run = stageOf(build, build.Stdout.String(), build.Stderr.String())
		if !rt.oneStage {
			out.Compile = out.Run
		}
	}
	if run := result.Run; run != nil {
		stdout, stderr, err := gateway.ReadStreams(ctx, h.daemon, run, maxOutput)
		if err != nil {
			return err
		}
		out.Run = stageOf(run, stdout, stderr)
	}
	gateway.WriteJSON(w, http.StatusOK, out)
	return nil
}

// fail answers for the daemon. Its faults may name host paths, so they go to the log alone.
func (h *handler) fail(w http.ResponseWriter, err error) {
	cause, refused := errors.AsType[*api.Error](err)
	switch {
	case refused && (cause.Code == api.CodeInvalidRequest || cause.Code == api.CodeTooLarge):
		refuse(w, http.StatusBadRequest, cause.Message)
	case errors.Is(err, client.ErrQueueFull):
		w.Header().Set("Retry-After", "1")
		refuse(w, http.StatusTooManyRequests, "the queue is full")
	case errors.Is(err, context.DeadlineExceeded):
		refuse(w, http.StatusGatewayTimeout, "the request took longer than "+h.timeout.String())
	case errors.Is(err, context.Canceled):
		refuse(w, http.StatusServiceUnavailable, "the request was cancelled")
	case errors.Is(err, fleet.ErrNoWorker):
		h.log.Error("the fleet has no worker", "front", "piston", "error", err)
		refuse(w, http.StatusServiceUnavailable, gateway.NoWorker)
	case errors.Is(err, client.ErrNoDaemon), errors.Is(err, client.ErrUnavailable), errors.Is(err, client.ErrConnectionLost):
		h.log.Error("the daemon is unavailable", "front", "piston", "error", err)
		refuse(w, http.StatusServiceUnavailable, "the sandbox is unavailable")
	default:
		h.log.Error("a request failed", "front", "piston", "error", err)
		refuse(w, http.StatusInternalServerError, "the sandbox failed: see the gateway's log")
	}
}

type refusal struct {
	Message string `json:"message"`
}

func refuse(w http.ResponseWriter, status int, message string) {
	gateway.WriteJSON(w, status, refusal{message})
}
