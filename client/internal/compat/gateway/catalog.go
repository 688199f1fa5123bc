package gateway

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/client/internal/fleet/contract"
)

const catalogLife = 10 * time.Second

// Lister tells what a daemon or a fleet offers.
type Lister interface {
	Status(context.Context) (*api.HostStatus, error)
	Languages(context.Context) ([]api.Language, error)
	ImageLanguages(ctx context.Context, ref string) ([]api.Language, error)
}

// Catalog is what the sandbox offered at one time. It never changes.
type Catalog struct {
	Status api.HostStatus
	// Languages are those that are available.
	Languages []api.Language
	// Named are those of the configuration file that are available.
	Named []Named
	read  time.Time
}

// Named is a language with the names that the operator gave it.
type Named struct {
	Naming   Naming
	Language api.Language
}

// Catalog returns one that is at most a few seconds old.
func (c *Core) Catalog(ctx context.Context) (*Catalog, error) {
	if cached := c.catalog.Load(); cached != nil && time.Since(cached.read) < catalogLife {
		return cached, nil
	}
	status, err := c.Sandbox.Status(ctx)
	if err != nil {
		return nil, err
	}
	own, err := c.Sandbox.Languages(ctx)
	if err != nil {
		return nil, err
	}
	catalog := &Catalog{Status: *status, read: time.Now()}
	for _, naming := range c.Config.Languages {
		candidates := own
		if naming.Image != "" {
			if candidates, err = c.Sandbox.ImageLanguages(ctx, naming.Image); err != nil && !errors.Is(err, client.ErrNotFound) {
				return nil, err
			}
		}
		if l, found := contract.FindLanguage(candidates, naming.ID); found && l.Available {
			catalog.Named = append(catalog.Named, Named{naming, l})
		} else {
			c.Config.Log.Warn("a language of the configuration file is not available", "id", naming.ID, "image", naming.Image, "reason", l.Reason)
		}
	}
	catalog.Languages = slices.DeleteFunc(own, func(l api.Language) bool { return !l.Available })
	c.catalog.Store(catalog)
	return catalog, nil
}
