package runner

import (
	"errors"
	"fmt"
	"os"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/monitor/protocol"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/boxes"
)

// Image is an image that cannot be removed until Release.
type Image interface {
	Digest() api.ImageDigest
	// Open opens an entry, and follows no link. A link itself is opened with O_PATH.
	Open(name string) (*os.File, error)
	Release()
}

// Acquire pins the image with this tag or digest. An *api.Error names field.
func (r *Runner) Acquire(field, ref string) (Image, error) {
	if r.Images == nil {
		return nil, refuse.Field(api.CodeNotFound, field, "there is no image %.80q", ref)
	}
	image, err := r.Images(ref)
	if refused, ok := errors.AsType[*api.Error](err); ok {
		return nil, refuse.Move(field, refused)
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

// kind says what box the job needs, and asks for more of that kind to be built ahead.
// KeepPlainBoxes sees to the usual ones.
func (j *Job) kind() protocol.Kind {
	kind := protocol.Kind{
		Setup: j.runner.Setup.Handle(), Image: boxes.Tree(j.digest), Policy: j.policy, FixedAddresses: j.request.Deterministic,
		Loopback: j.network.Loopback(), ShortDir: j.request.ShortDir,
	}
	if j.network.UnixOnly() {
		kind.Policy = UnixPolicy(j.policy)
	}
	if kind != j.runner.plainKind(j.policy) && j.runner.Stocks != nil {
		j.runner.Stocks.use(kind, j.digest)
	}
	return kind
}

// UnixPolicy is the monitor's name for a policy whose loopback variant has Unix sockets
// alone. No profile can be called that, and no request can name it.
func UnixPolicy(policy string) string { return policy + "+unix" }
