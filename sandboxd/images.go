package main

import (
	"fmt"
	"path/filepath"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/server"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/image"
)

// openImages follows the store, whose lock shuts other daemons out. It comes before
// the boxes, so that its roots are closed after them.
func (d *daemon) openImages() (err error) {
	d.images, err = image.Open(filepath.Join(d.cfg.StateDir, "images"), image.Options{
		MaxSize:    d.cfg.Images.MaxSize,
		MaxEntries: d.cfg.Images.MaxEntries,
		Needed:     d.records.Needing,
		OnRemove:   d.forgetImage,
		Room: func() (api.Size, error) {
			space, err := d.store.Space()
			return space.Room(), err
		},
	})
	if err == nil {
		d.closers = append(d.closers, d.images.Close)
	}
	return err
}

// lookupOperators returns the group that images.group names, or nil if it names none.
func lookupOperators(name string) (*server.Group, error) {
	if name == "" {
		return nil, nil
	}
	group, err := server.LookupGroup(name)
	if err == nil && group == nil {
		err = fmt.Errorf("images.group: this host has no group %q", name)
	}
	return group, err
}
