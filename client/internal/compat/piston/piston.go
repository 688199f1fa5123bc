// Package piston answers version 2 of Piston's HTTP API from a daemon or a fleet.
//
//	server, err := gateway.Listen(core, piston.New(core, false))
//
// It serves GET /api/v2/runtimes and POST /api/v2/execute, also below /api/v2/piston, and keeps no state.
package piston

import (
	"mime"
	"net/http"
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const prefix = "/api/v2/"

type handler struct {
	core       *gateway.Core
	anyVersion bool
}

// New returns the front. With anyVersion, a version that no runtime has gets the language's latest.
func New(core *gateway.Core, anyVersion bool) gateway.Front {
	owns := func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, prefix) }
	return gateway.Front{Owns: owns, Handler: &handler{core, anyVersion}, Refuse: refuse}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	// Piston's public server has its routes below a further "piston/".
	route := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, prefix), "piston/")
	switch r.Method + " " + strings.TrimSuffix(route, "/") {
	case "GET runtimes", "HEAD runtimes":
		err = h.runtimes(w, r)
	case "POST execute":
		err = h.execute(w, r)
	default:
		refuse(w, http.StatusNotFound, "Not Found")
	}
	if err != nil {
		status, message := h.core.Explain(err)
		refuse(w, status, message)
	}
}

func (h *handler) runtimes(w http.ResponseWriter, r *http.Request) error {
	catalog, err := h.core.Catalog(r.Context())
	if err == nil {
		gateway.WriteJSON(w, http.StatusOK, runtimesOf(catalog))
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
	rt, id, err := h.enqueue(r)
	if err != nil {
		return err
	}
	report, err := h.core.Wait(ctx, id)
	if err != nil {
		h.core.Withdraw(ctx, id)
		return err
	}
	ran, err := h.core.LastRun(ctx, report)
	if err != nil {
		return err
	}
	out := reply{Language: rt.Language, Version: rt.Version}
	if build := report.Compile; build != nil {
		// Piston repeats a failed build as the run.
		out.Run = stageOf(build, build.Stdout.String(), build.Stderr.String())
		if !rt.oneStage {
			out.Compile = out.Run
		}
	}
	if ran != nil {
		out.Run = stageOf(resultOf(ran.TestResult), ran.Stdout, ran.Stderr)
	}
	gateway.WriteJSON(w, http.StatusOK, out)
	return nil
}

// enqueue keeps nothing of the request, which may have long to wait.
func (h *handler) enqueue(r *http.Request) (_ runtime, id string, _ error) {
	defer func() { _ = r.Body.Close() }()
	catalog, err := h.core.Catalog(r.Context())
	if err != nil {
		return runtime{}, "", err
	}
	// The time-out ends a request, so no run may ask for longer.
	most, timeout := catalog.Status.Maximums, api.Duration(h.core.Config.Timeout)
	most.Wall, most.CPU = min(most.Wall, timeout), min(most.CPU, timeout)
	rt, submission, err := translate(r.Body, offer{runtimesOf(catalog), h.anyVersion}, most)
	if err != nil {
		return rt, "", &api.Error{Code: api.CodeInvalidRequest, Message: err.Error()}
	}
	id, err = h.core.Enqueue(r.Context(), gateway.Piston, submission)
	return rt, id, err
}

type refusal struct {
	Message string `json:"message"`
}

func refuse(w http.ResponseWriter, status int, message string) {
	gateway.WriteJSON(w, status, refusal{message})
}
