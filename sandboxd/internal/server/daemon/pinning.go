package main

import (
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/runner"
)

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
