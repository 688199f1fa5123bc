package judge0

import (
	"context"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/compat/gateway"
)

// refusing is a sandbox that runs nothing.
type refusing struct {
	gateway.Sandbox
	err error
}

func (r refusing) Execute(context.Context, api.Execution) (*api.ExecutionResult, error) {
	return nil, r.err
}

func TestOnlyTheCallersOwnFaultsAreShown(t *testing.T) {
	const detail = "judge7: /var/lib/sandboxd"
	for code, shown := range map[api.ErrorCode]bool{
		api.CodeInvalidRequest: true, api.CodeInternal: false, api.CodeUnavailable: false, api.CodeDiskFull: false,
	} {
		cfg := shared
		cfg.Client = refusing{err: &api.Error{Code: code, Message: detail}}
		service, err := New(cfg)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(service.Close)
		_, done, ok := service.enqueue(&validRequest{}, api.Execution{})
		if !ok {
			t.Fatal("the queue is full")
		}
		if got := <-done; got.status != internalError || strings.Contains(got.message, detail) != shown {
			t.Errorf("%s gave %v with %q", code, got.status, got.message)
		}
	}
}
