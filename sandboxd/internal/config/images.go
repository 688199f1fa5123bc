package config

import "github.com/sandboxd/sandboxd/client/api"

// Images configures the image store.
type Images struct {
	// Group's members may import, tag and remove images, as root may. It may be empty.
	Group string
	// MaxSize and MaxEntries bound one image, unpacked.
	MaxSize    api.Size
	MaxEntries int
}

type imagesTable struct {
	Group      string `toml:"group"`
	MaxSize    text   `toml:"max_size"`
	MaxEntries *int   `toml:"max_entries"`
}

func (t imagesTable) images(r *report, base Images) Images {
	return Images{
		Group:      t.Group,
		MaxSize:    t.MaxSize.size(r, "images.max_size", base.MaxSize),
		MaxEntries: count(r, "images.max_entries", t.MaxEntries, base.MaxEntries),
	}
}
