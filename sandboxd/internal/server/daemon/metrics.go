package daemon

import (
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server/metrics"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

func (d *daemon) metricsHandler(status func(owner.ID) api.HostStatus) http.Handler {
	return d.metrics.Handler(metrics.Sources{
		Status: func() api.HostStatus { return status(owner.Everyone) },
		Stored: metrics.Cached(func() (sum metrics.Stored, err error) {
			err = d.store.Walk(func(file store.Info) error {
				sum.Files++
				sum.Size += file.Size
				return nil
			})
			return sum, err
		}),
		Records: func() (api.Size, error) { return d.records.Size(), nil },
		DiskFree: func() (api.Size, error) {
			space, err := d.store.Space()
			return space.Free, err
		},
	})
}
