package daemon

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/image"
)

const imagesDir = "images"

func (d *daemon) openImages() (err error) {
	d.images, err = image.Open(imagesDir, boxes.Trees{Monitor: d.monitor}, image.Options{
		MaxSize:    d.Config.Images.MaxSize,
		MaxEntries: d.Config.Images.MaxEntries,
		Needed:     d.records.Needing,
		OnImport:   func(digest api.ImageDigest) { d.current.Load().judge.Builder.WarmImage(digest) },
		Vacate:     func(digest api.ImageDigest) func() { return d.builder.YieldImage(digest) },
		OnRemove:   d.forgetImage,
		Room:       d.room,
	})
	return err
}

// room returns what may still be written to the state directory.
func (d *daemon) room() (api.Size, error) {
	space, err := d.store.Space()
	return space.Room(), err
}

func (d *daemon) acquireImage(ref string) (runner.Image, error) {
	handle, err := d.images.Acquire(ref)
	if err != nil {
		return nil, err
	}
	return handle, nil
}

// pinImage keeps an image for a submission that waits.
func (d *daemon) pinImage(digest api.ImageDigest) (release func(), err error) {
	image, err := d.runner.Acquire("image", string(digest))
	if err != nil {
		return nil, err
	}
	return image.Release, nil
}

// forgetImage is the image store's OnRemove: it drops all that stands on an image's root.
func (d *daemon) forgetImage(digest api.ImageDigest) {
	if d.builder != nil {
		d.runner.Stocks.Forget(digest)
		d.builder.ForgetImage(digest)
	}
}
