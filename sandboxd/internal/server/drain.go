package server

import (
	"context"
	"net/http"
	"strings"
	"sync"
)

// inFlight counts the requests that have programs running, and admits no more once it is shut.
type inFlight struct {
	mu     sync.Mutex
	shut   bool
	inside sync.WaitGroup
}

func (g *inFlight) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.shut {
		g.inside.Add(1)
	}
	return !g.shut
}

// startsPrograms reports whether a request has programs running for as long as it lasts.
func startsPrograms(r *http.Request) bool {
	inBox := strings.HasPrefix(r.URL.Path, "/v1/boxes/") || strings.HasPrefix(r.URL.Path, "/v1/workspaces")
	return r.Method == http.MethodPost && (inBox || r.URL.Path == "/v1/runs" || r.URL.Path == "/v1/pipelines" || r.URL.Path == "/v1/executions")
}

// Drain refuses new runs and pipelines, and waits until those under way have been
// answered or ctx ends. Every other route is served until Serve's context ends.
func (s *Server) Drain(ctx context.Context) {
	s.runs.mu.Lock()
	s.runs.shut = true
	s.runs.mu.Unlock()
	empty := make(chan struct{})
	go func() {
		s.runs.inside.Wait()
		close(empty)
	}()
	select {
	case <-empty:
	case <-ctx.Done():
	}
}
