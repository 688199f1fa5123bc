package image

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

const (
	indexName      = "index.json"
	treesName      = "trees"
	attributesName = "attributes"
	// format is the version of the directory's layout.
	format = 1
)

type index struct {
	Format int         `json:"format"`
	Images []api.Image `json:"images"`
}

func (s *Store) load() error {
	data, err := os.ReadFile(filepath.Join(s.dir, indexName))
	if errors.Is(err, fs.ErrNotExist) {
		return s.create()
	} else if err != nil {
		return err
	}
	var stored index
	err = json.Unmarshal(data, &stored)
	if stored.Format > format {
		return fmt.Errorf("they are in format %d, and this daemon reads format %d; use a newer one", stored.Format, format)
	}
	if err == nil && stored.Format != format {
		err = errors.New("it names no format")
	}
	if err != nil {
		return fmt.Errorf("%s is damaged: %w", indexName, err)
	}
	s.images = stored.Images
	return s.sweep()
}

func (s *Store) create() error {
	if err := os.MkdirAll(s.treesDir(), 0o700); err != nil {
		return err
	}
	// With an empty index, the next start would sweep these away.
	if trees, err := os.ReadDir(s.treesDir()); err != nil {
		return err
	} else if len(trees) > 0 {
		return fmt.Errorf("%s is missing; restore it, or move %s away", indexName, s.treesDir())
	}
	// An empty store needs no index, and so no disk space, until its first import.
	return s.sweepAttributes()
}

// sweep deletes what an interrupted import or removal left.
func (s *Store) sweep() error {
	trees, err := os.ReadDir(s.treesDir())
	errs := []error{err, os.RemoveAll(filepath.Join(s.dir, indexName+".new")), s.sweepAttributes()}
	for _, tree := range trees {
		if position(s.images, api.ImageDigest(digestPrefix+tree.Name())) < 0 {
			errs = append(errs, s.trees.Remove(tree.Name()))
		}
	}
	return errors.Join(errs...)
}

// ensureIndex comes before the first tree is made.
func (s *Store) ensureIndex() error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if _, err := os.Stat(filepath.Join(s.dir, indexName)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := s.writeIndex(s.images); err != nil {
		return err
	}
	return errors.Join(disk.Sync(s.dir), disk.Sync(filepath.Dir(s.dir)))
}

func encodeIndex(images []api.Image) ([]byte, error) {
	return json.MarshalIndent(index{Format: format, Images: images}, "", "\t")
}

// writeIndex replaces the index, or fails and leaves it as it was. The change is
// durable once the caller has synced s.dir.
func (s *Store) writeIndex(images []api.Image) error {
	data, err := encodeIndex(images)
	if err != nil {
		return err
	}
	return disk.Replace(filepath.Join(s.dir, indexName), data)
}
