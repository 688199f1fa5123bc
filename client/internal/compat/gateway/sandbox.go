package gateway

import (
	"context"
	"io"

	"github.com/sandboxd/sandboxd/client/api"
)

// Sandbox is what a front needs of a *client.Client or a *fleet.Client.
type Sandbox interface {
	Status(context.Context) (*api.HostStatus, error)
	Languages(context.Context) ([]api.Language, error)
	Execute(context.Context, api.Execution) (*api.ExecutionResult, error)
	OpenOutput(context.Context, api.Output) (io.ReadCloser, error)
}

// NoWorker is what callers are told of fleet.ErrNoWorker, whose own text names hosts.
const NoWorker = "no worker is available"
