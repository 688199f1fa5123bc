package imagesource

import (
	"context"
	"fmt"
	"io"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Pull fetches an image from a registry, with the credentials that Docker or
// Podman would use.
func Pull(ctx context.Context, reference string, opts Options) (*Source, error) {
	source, err := pull(ctx, reference, opts)
	if err != nil {
		return nil, fmt.Errorf("pull %s: %w", reference, err)
	}
	return source, nil
}

func pull(ctx context.Context, reference string, opts Options) (*Source, error) {
	var naming []name.Option
	if opts.Insecure {
		naming = append(naming, name.Insecure)
	}
	ref, err := name.ParseReference(reference, naming...)
	if err != nil {
		return nil, err
	}
	want, err := opts.platform()
	if err != nil {
		return nil, err
	}
	image, err := remote.Image(ref, remote.WithContext(ctx), remote.WithPlatform(want),
		remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithUserAgent("sandboxctl"))
	if err != nil {
		return nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	if size := manifest.Config.Size; size < 0 || size > maxDocument {
		return nil, fmt.Errorf("its configuration has %d bytes: want at most %d", size, maxDocument)
	}
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	// The library looks at the platform only where there is a choice.
	if !matchesPlatform(config.Platform(), want) {
		return nil, fmt.Errorf("the image is for %q, not for %s", config.Platform().String(), want)
	}
	var layers []layer
	for _, d := range manifest.Layers {
		layers = append(layers, layer{digest: d.Digest, size: d.Size, open: func() (io.ReadCloser, error) {
			l, err := image.LayerByDigest(d.Digest)
			if err != nil {
				return nil, err
			}
			return l.Compressed()
		}})
	}
	return flatten(ctx, "a registry's image", config, layers, opts)
}
