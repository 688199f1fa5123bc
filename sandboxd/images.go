package main

import (
	"path/filepath"

	"github.com/sandboxd/sandboxd/client/api"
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
