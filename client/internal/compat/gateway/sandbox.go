package gateway

import (
	"context"
	"errors"
	"io"
	"strings"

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

// ReadStreams returns the standard output and error of a run, each up to limit.
func ReadStreams(ctx context.Context, s Sandbox, run *api.Result, limit api.Size) (stdout, stderr string, err error) {
	var texts [2]strings.Builder
	for i, output := range []api.Output{run.Stdout, run.Stderr} {
		r, err := s.OpenOutput(ctx, output)
		if err != nil {
			return "", "", err
		}
		_, err = io.Copy(&texts[i], io.LimitReader(r, int64(limit)))
		if err = errors.Join(err, r.Close()); err != nil {
			return "", "", err
		}
	}
	return texts[0].String(), texts[1].String(), nil
}
