package client_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func TestEventsThatEndEarlyAreAnError(t *testing.T) {
	c, _ := fake(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"kind":"added_later"}`+"\n")
	}, client.WithResume(0))
	var errs []error
	for _, err := range c.Events(t.Context(), "id") {
		errs = append(errs, err)
	}
	if len(errs) != 2 || errs[0] != nil || !errors.Is(errs[1], client.ErrConnectionLost) {
		t.Errorf("got %v", errs)
	}
}

func TestJudgeCancelsWhatWasAcceptedAsItGaveUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var cancelled atomic.Bool
	c, _ := fake(t, func(w http.ResponseWriter, r *http.Request) {
		cancel()
		if r.Method == http.MethodDelete && r.URL.Path == "/v1/submissions/late" {
			cancelled.Store(true)
		}
		_, _ = io.WriteString(w, `{"id":"late"}`)
	})
	if _, err := c.Judge(ctx, api.Submission{}); !errors.Is(err, context.Canceled) || !cancelled.Load() {
		t.Errorf("got %v; cancelled: %v", err, cancelled.Load())
	}
}

func TestABadIdOrTextIsRefusedUnsent(t *testing.T) {
	c, conns := fake(t, func(http.ResponseWriter, *http.Request) {})
	_, badID := c.Cancel(t.Context(), "../files/x")
	_, badText := c.Submit(t.Context(), api.Submission{Problem: api.Problem{Tests: []api.Test{{Name: "\xff"}}}})
	if !errors.Is(badID, client.ErrInvalidRequest) || !errors.Is(badText, client.ErrInvalidRequest) || conns.Load() != 0 {
		t.Errorf("got %v and %v after %d connections", badID, badText, conns.Load())
	}
}
