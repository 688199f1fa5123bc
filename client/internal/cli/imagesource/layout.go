package imagesource

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// savedImage is an entry of the manifest.json that "docker save" writes.
type savedImage struct {
	Config   string
	RepoTags []string
	Layers   []string
}

// openLayered returns nothing, and no error, for files that are a root themselves.
func openLayered(ctx context.Context, f files, opts Options) (*Source, error) {
	var kind string
	var found []candidate
	var err error
	// Docker writes both forms, and only its own lists just what was saved.
	if saved := savedImages(f); len(saved) > 0 {
		kind = "a docker save archive"
		found, err = savedCandidates(f, saved)
	} else if marker, absent := f.open("oci-layout"); absent == nil {
		_ = marker.Close()
		kind = "an OCI layout"
		l := layout{files: f}
		err = l.addIndex("index.json", v1.Hash{}, nil)
		found = l.found
	} else {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("as %s: %w", kind, err)
	}
	chosen, err := choose(found, opts)
	if err != nil {
		return nil, err
	}
	config, layers, err := chosen.load()
	if err != nil {
		return nil, err
	}
	return flatten(ctx, kind, config, layers, opts)
}

func savedImages(f files) []savedImage {
	saved, err := readJSON[[]savedImage](f, "manifest.json", v1.Hash{})
	if err != nil || slices.ContainsFunc(*saved, func(s savedImage) bool { return s.Config == "" }) {
		return nil
	}
	return *saved
}

func savedCandidates(f files, saved []savedImage) ([]candidate, error) {
	if len(saved) > maxManifests {
		return nil, fmt.Errorf("it has more than %d images", maxManifests)
	}
	var found []candidate
	for _, s := range saved {
		config, err := readJSON[v1.ConfigFile](f, s.Config, v1.Hash{})
		if err != nil {
			return nil, err
		}
		var layers []layer
		for _, name := range s.Layers {
			layers = append(layers, layer{open: func() (io.ReadCloser, error) { return f.open(name) }})
		}
		found = append(found, candidate{id: path.Base(s.Config), names: s.RepoTags, platform: config.Platform(),
			load: func() (*v1.ConfigFile, []layer, error) { return config, layers, nil }})
	}
	return found, nil
}

// layout collects the images of an OCI layout.
type layout struct {
	files files
	found []candidate
	seen  int
}

func (l *layout) addIndex(file string, digest v1.Hash, inherited []string) error {
	index, err := readJSON[v1.IndexManifest](l.files, file, digest)
	if err != nil {
		return err
	}
	for _, d := range index.Manifests {
		if l.seen++; l.seen > maxManifests {
			return fmt.Errorf("it has more than %d manifests", maxManifests)
		}
		names := slices.Clone(inherited)
		for _, key := range []string{"org.opencontainers.image.ref.name", "io.containerd.image.name"} {
			if name := d.Annotations[key]; name != "" {
				names = append(names, name)
			}
		}
		switch {
		case d.MediaType.IsIndex():
			if err := l.addIndex(blobName(d.Digest), d.Digest, names); err != nil {
				return err
			}
		case d.MediaType.IsImage():
			c := candidate{id: d.Digest.String(), names: names, platform: d.Platform,
				load: func() (*v1.ConfigFile, []layer, error) { return l.load(d.Digest) }}
			// A layout need not hold the blobs of every platform that it lists.
			if c.platform == nil {
				config, _, err := c.load()
				if err != nil {
					return err
				}
				c.platform = config.Platform()
			}
			l.found = append(l.found, c)
		}
	}
	return nil
}

func (l *layout) load(digest v1.Hash) (*v1.ConfigFile, []layer, error) {
	manifest, err := readJSON[v1.Manifest](l.files, blobName(digest), digest)
	if err != nil {
		return nil, nil, err
	}
	config, err := readJSON[v1.ConfigFile](l.files, blobName(manifest.Config.Digest), manifest.Config.Digest)
	if err != nil {
		return nil, nil, err
	}
	var layers []layer
	for _, d := range manifest.Layers {
		layers = append(layers, layer{digest: d.Digest, size: d.Size,
			open: func() (io.ReadCloser, error) { return l.files.open(blobName(d.Digest)) }})
	}
	return config, layers, nil
}

func blobName(digest v1.Hash) string { return path.Join("blobs", digest.Algorithm, digest.Hex) }

// readJSON checks the digest, if there is one.
func readJSON[T any](f files, name string, digest v1.Hash) (*T, error) {
	file, err := f.open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var r io.Reader = file
	if digest != (v1.Hash{}) {
		r = verified(r, digest)
	}
	data, err := io.ReadAll(io.LimitReader(r, maxDocument+1))
	if len(data) > maxDocument {
		err = errors.New("it is larger than 4 MiB")
	}
	value := new(T)
	if err = cmp.Or(err, json.Unmarshal(data, value)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}
