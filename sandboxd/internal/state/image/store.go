// Package image keeps read-only root file systems under the digest of their content.
//
//	s, err := image.Open("/var/lib/sandboxd/images", trees, image.Options{})
//	img, err := s.Import(ctx, archive, "contest:2026")
//	h, err := s.Acquire("contest:2026") // cannot be removed until h.Release
//
// The directory holds:
//
//	index.json         the format's version, and every image with its tags
//	trees/DIGITS       an unpacked image
//	attributes/DIGITS  the owners and modes of its archive, if it had any
//	*/new-*            an import in progress
//
// An image comes, goes or is tagged when a new index is renamed into place, and Open
// deletes all that the index does not list. The caller keeps other processes out of
// the directory.
//
// A Store is safe for concurrent use. It refuses a request with an *api.Error.
package image

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

const digestPrefix = "sha256:"

// The bounds on one image where Options sets none.
const (
	DefaultMaxSize    = 16 * api.GiB
	DefaultMaxEntries = 1_000_000
)

// Options configures a Store. Every field is optional.
type Options struct {
	// MaxSize and MaxEntries bound one image.
	MaxSize    api.Size
	MaxEntries int
	// Room returns how many more bytes imports may write to the disk.
	Room func() (api.Size, error)
	// Needed counts the retained records that name an image.
	Needed func(api.ImageDigest) (records int, err error)
	// OnImport is called after each import that succeeds.
	OnImport func(api.ImageDigest)
	// Vacate is called before a removal, to have work that can wait release the image until resume.
	Vacate func(api.ImageDigest) (resume func())
	// OnRemove is called once an image can no longer be acquired, before its tree is
	// deleted. Neither it nor Needed may import, tag or remove.
	OnRemove func(api.ImageDigest)
}

// Trees is root's part in keeping images, so that the server cannot change one that boxes
// stand on. Each method names an entry of the directory trees.
type Trees interface {
	// Seal makes a tree root's, and read-only.
	Seal(tree string) error
	// Open returns nil if a sealed tree has no such entry.
	Open(tree, name string) (*os.File, error)
	Remove(tree string) error
}

// Store is a directory of images.
type Store struct {
	dir   string
	trees Trees
	opts  Options
	// changing is held for the whole of a change to the index, and is taken before mu.
	changing sync.Mutex

	mu sync.Mutex
	// images is newest first. It is replaced and never edited, with both locks held.
	images []api.Image
	uses   map[api.ImageDigest]*use
}

// Open creates the store in dir if need be, and clears away what a crash left behind.
func Open(dir string, trees Trees, opts Options) (*Store, error) {
	opts.MaxSize, opts.MaxEntries = cmp.Or(opts.MaxSize, DefaultMaxSize), cmp.Or(opts.MaxEntries, DefaultMaxEntries)
	s := &Store{dir: dir, trees: trees, opts: opts, uses: map[api.ImageDigest]*use{}}
	if err := s.load(); err != nil {
		return nil, fmt.Errorf("open the images in %s: %w", dir, err)
	}
	return s, nil
}

// List describes every image, newest first.
func (s *Store) List() []api.Image {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cloneAll(s.images)
}

// Get describes the image with this tag, digest or start of a digest.
func (s *Store) Get(ref string) (api.Image, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	img, err := s.resolve(ref)
	return clone(img), err
}

// resolve needs mu. No tag looks like a digest, so the two cannot be confused.
func (s *Store) resolve(ref string) (api.Image, error) {
	prefix := strings.TrimPrefix(ref, digestPrefix)
	var found api.Image
	for _, img := range s.images {
		if slices.Contains(img.Tags, ref) {
			return img, nil
		}
		if len(prefix) >= api.MinImagePrefix && strings.HasPrefix(digits(img.Digest), prefix) {
			if found.Digest != "" {
				return api.Image{}, refuse.Request(api.CodeInvalidRequest, "%s is the start of both %s and %s", ref, found.Digest, img.Digest)
			}
			found = img
		}
	}
	if found.Digest != "" {
		return found, nil
	}
	if err := api.CheckImageRef(ref); err != nil {
		return found, refuse.Request(api.CodeNotFound, "there is no such image: %v", err)
	}
	return found, refuse.Request(api.CodeNotFound, "there is no image %q", ref)
}

func (s *Store) treesDir() string { return filepath.Join(s.dir, treesName) }

func (s *Store) tree(digest api.ImageDigest) string {
	return filepath.Join(s.treesDir(), digits(digest))
}

func digits(digest api.ImageDigest) string { return strings.TrimPrefix(string(digest), digestPrefix) }

func position(images []api.Image, digest api.ImageDigest) int {
	return slices.IndexFunc(images, func(img api.Image) bool { return img.Digest == digest })
}

func clone(img api.Image) api.Image {
	img.Tags = append([]string{}, img.Tags...)
	return img
}

func cloneAll(images []api.Image) []api.Image {
	list := make([]api.Image, len(images))
	for i, img := range images {
		list[i] = clone(img)
	}
	return list
}
