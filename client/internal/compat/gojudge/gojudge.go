// Package gojudge answers go-judge's REST API with a sandboxd daemon.
//
//	server, err := gateway.Listen(core, gojudge.New(core, version))
//
// One command is a run and several are a pipeline. Only the table of file ids is kept here.
package gojudge

import (
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"strings"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

const (
	// apiVersion is the release of go-judge whose API this is.
	apiVersion = "v1.12.2"
	usualPort  = ":5050"
)

type service struct {
	core *gateway.Core
	// daemon is nil in a fleet.
	daemon  *client.Client
	version string
	tables  map[*gateway.Caller]*table
	sources sources
}

// New returns the front. The version is sandboxd's.
func New(core *gateway.Core, version string) gateway.Front {
	s := &service{core: core, version: version, tables: map[*gateway.Caller]*table{}}
	s.daemon, _ = core.Sandbox.(*client.Client)
	for _, caller := range core.Callers() {
		s.tables[caller] = &table{}
	}
	mux := http.NewServeMux()
	for pattern, handler := range map[string]func(http.ResponseWriter, *http.Request) error{
		"POST /run":         s.run,
		"GET /file":         s.listFiles,
		"POST /file":        s.addFile,
		"GET /file/{id}":    s.getFile,
		"DELETE /file/{id}": s.deleteFile,
		"GET /version":      s.describe,
		"GET /config":       s.describe,
		"/": func(http.ResponseWriter, *http.Request) error {
			return refusal{http.StatusNotFound, "this method and path are not supported"}
		},
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if s.daemon == nil {
				refuse(w, http.StatusNotImplemented, "go-judge's API needs a gateway in front of one daemon, not a fleet")
			} else if err := handler(w, r); err != nil {
				s.fail(w, err)
			}
		})
	}
	streams := func(r *http.Request) bool { return r.Method == http.MethodPost && r.URL.Path == "/file" }
	return gateway.Front{Owns: s.owns, Streams: streams, Handler: mux, Refuse: refuse}
}

func (s *service) owns(r *http.Request) bool {
	switch first, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/"); first {
	case "run", "file", "config", "stream", "ws":
		return true
	case "version":
		// Judge0 has this route too, and keeps it unless the gateway is set up for go-judge's clients.
		caller := s.core.Identify(r)
		return strings.HasSuffix(r.Host, usualPort) || caller != nil && len(caller.SourceDirs()) > 0
	}
	return false
}

// description is the reply of both /version and /config. Clients choose what to send by it.
type description struct {
	BuildVersion      string `json:"buildVersion"`
	SandboxdVersion   string `json:"sandboxdVersion"`
	GoVersion         string `json:"goVersion"`
	Platform          string `json:"platform"`
	OS                string `json:"os"`
	CopyOutOptional   bool   `json:"copyOutOptional"`
	CopyOutTruncate   bool   `json:"copyOutTruncate"`
	PipeProxy         bool   `json:"pipeProxy"`
	PipeProxyZeroCopy bool   `json:"pipeProxyZeroCopy"`
	AddressSpaceLimit bool   `json:"addressSpaceLimit"`
	FixSymlinkEscape  bool   `json:"fixSymlinkEscape"`
	Symlink           bool   `json:"symlink"`
	Stream            bool   `json:"stream"`
	ProcPeak          bool   `json:"procPeak"`
	RunnerConfig      struct {
		CgroupType int    `json:"cgroupType"`
		WorkDir    string `json:"workDir"`
	} `json:"runnerConfig"`
}

func (s *service) describe(w http.ResponseWriter, r *http.Request) error {
	catalog, err := s.core.Catalog(r.Context())
	if err != nil {
		return err
	}
	d := description{
		BuildVersion: apiVersion, SandboxdVersion: s.version, GoVersion: runtime.Version(), Platform: runtime.GOARCH, OS: runtime.GOOS,
		CopyOutOptional: true, CopyOutTruncate: true, PipeProxy: true, AddressSpaceLimit: true, FixSymlinkEscape: true,
	}
	d.RunnerConfig.CgroupType, d.RunnerConfig.WorkDir = 2, workDir
	if catalog.Status.Cgroup == "v1" {
		d.RunnerConfig.CgroupType = 1
	}
	gateway.WriteJSON(w, http.StatusOK, d)
	return nil
}

// refusal is an error that the caller may see.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func invalid(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

func (s *service) fail(w http.ResponseWriter, err error) {
	if own, ok := errors.AsType[refusal](err); ok {
		refuse(w, own.status, err.Error())
		return
	}
	if daemons, ok := errors.AsType[*api.Error](err); ok && daemons.Code == api.CodeNotFound {
		refuse(w, http.StatusInternalServerError, "the daemon no longer has the content of a file id: see its [retention] settings")
		return
	}
	status, message := s.core.Explain(err)
	refuse(w, status, message)
}

// refuse writes an error as go-judge does: a bare JSON string.
func refuse(w http.ResponseWriter, status int, message string) { gateway.WriteJSON(w, status, message) }
