package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/owner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/records"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// Keeper removes things with regard to what records need, as *retention.Keeper does.
type Keeper interface {
	DeleteFile(api.FileID) error
	Unclaim(owner.ID, api.FileID) error
	Erase(ctx context.Context, viewer owner.ID, tenant string) (api.Erased, error)
}

func (s *Server) eraseTenant(w http.ResponseWriter, r *http.Request) error {
	values, err := query(r, "tenant")
	if err != nil {
		return err
	}
	// An unset variable in a script must not erase all that was sent with no tenant.
	tenant := values.Get("tenant")
	if tenant == "" {
		return refuse.Invalid("tenant", "must name the tenant to erase")
	}
	if refusal := runner.CheckScheduling(tenant, ""); refusal != nil {
		return refusal
	}
	erased, err := s.cfg.Keeper.Erase(r.Context(), callerOf(r).viewer, tenant)
	if errors.Is(err, records.ErrDiskFull) || errors.Is(err, store.ErrDiskFull) {
		return refuse.Request(api.CodeDiskFull, "%v", err)
	} else if err != nil {
		return err
	}
	return s.reply(w, http.StatusOK, erased)
}
