package server

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// recordless keeps files for a server that has no records.
type recordless struct {
	Keeper
	files *store.Store
}

func (r recordless) DeleteFile(id api.FileID) error { return r.files.Delete(id) }
