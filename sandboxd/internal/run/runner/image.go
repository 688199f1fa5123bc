package runner

import (
	"errors"
	"fmt"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/isolate"
	"github.com/sandboxd/sandboxd/rootfs"
)

// Image is an image that cannot be removed until Release.
type Image interface {
	Digest() api.ImageDigest
	// Dir holds its files. A link there must not be followed on the host.
	Dir() string
	Root() (*rootfs.Root, error)
	Release()
}

// Acquire pins the image with this tag or digest. An *api.Error names field.
func (r *Runner) Acquire(field, ref string) (Image, error) {
	if r.Images == nil {
		return nil, refusal(api.CodeNotFound, field, "there is no image %.80q", ref)
	}
	image, err := r.Images(ref)
	if refused, ok := errors.AsType[*api.Error](err); ok {
		return nil, refusal(refused.Code, field, "%s", refused.Message)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	return image, nil
}

func (j *Job) pinImage() (err error) {
	if j.request.Image == "" {
		return nil
	}
	if j.image, err = j.runner.Acquire("image", j.request.Image); err != nil {
		return err
	}
	j.digest = j.image.Digest()
	j.pins.Add(j.image.Release)
	return nil
}

// kind says what box the job needs.
func (j *Job) kind() (kind isolate.Kind, err error) {
	kind = isolate.Kind{Root: j.runner.Root, Filter: j.filter, FixedAddresses: j.request.Deterministic, Loopback: j.network.Loopback()}
	if j.image != nil {
		if kind.Root, err = j.image.Root(); err != nil {
			return kind, fmt.Errorf("mount image %s: %w", j.digest, err)
		}
	}
	return kind, nil
}

// restock has more boxes of the kind built ahead. The host's plain ones always are.
func (j *Job) restock(kind isolate.Kind) {
	if (j.image != nil || kind.FixedAddresses || kind.Loopback) && j.runner.Stocks != nil {
		j.runner.Stocks.use(kind, j.digest)
	}
}
