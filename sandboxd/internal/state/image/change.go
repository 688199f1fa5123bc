package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

// Import unpacks an uncompressed tar archive and points the tags at it. An image
// that is there already gains the tags, and the archive's owners and modes in place of
// those it had. A failure leaves no new image.
func (s *Store) Import(ctx context.Context, archive io.Reader, tags ...string) (api.Image, error) {
	if err := checkTags(tags...); err != nil {
		return api.Image{}, err
	}
	img, err := s.importTree(ctx, archive, tags)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		err = refuse.Request(api.CodeDiskFull, "the disk that holds the images has no room for this one")
	}
	if err == nil && s.opts.OnImport != nil {
		s.opts.OnImport(img.Digest)
	}
	return img, err
}

func (s *Store) importTree(ctx context.Context, archive io.Reader, tags []string) (img api.Image, err error) {
	if err := s.ensureIndex(); err != nil {
		return img, err
	}
	dir, err := os.MkdirTemp(s.treesDir(), "new-")
	if err != nil {
		return img, err
	}
	defer func() { err = errors.Join(err, s.trees.Remove(filepath.Base(dir))) }()
	fresh, err := unpack(ctx, archive, dir, s.opts)
	if err != nil {
		return api.Image{}, err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := ctx.Err(); err != nil {
		return api.Image{}, err
	}
	if position(s.images, fresh.Digest) < 0 {
		return s.publish(dir, fresh, tags)
	}
	if err := s.writeAttributes(fresh.Digest, fresh.records); err != nil {
		return api.Image{}, err
	}
	return s.commit(s.List(), fresh.Digest, tags)
}

// publish needs changing.
func (s *Store) publish(dir string, fresh unpacked, tags []string) (published api.Image, err error) {
	img, tree := fresh.Image, s.tree(fresh.Digest)
	defer func() {
		if position(s.images, img.Digest) < 0 {
			err = errors.Join(err, s.discard(img.Digest))
		}
	}()
	// A removal that failed half-way may have left a part of the same tree.
	if err := s.discard(img.Digest); err != nil {
		return published, err
	}
	if err := os.Rename(dir, tree); err != nil {
		return published, err
	}
	if err := s.trees.Seal(digits(img.Digest)); err != nil {
		return published, err
	}
	if err := s.sync(img); err != nil {
		return published, err
	}
	if err := disk.Sync(s.treesDir()); err != nil {
		return published, err
	}
	if err := s.writeAttributes(img.Digest, fresh.records); err != nil {
		return published, err
	}
	img.ImportedAt = time.Now().UTC().Truncate(time.Millisecond)
	return s.commit(slices.Insert(s.List(), 0, img), img.Digest, tags)
}

// Tag points tag at an image, wherever it pointed before.
func (s *Store) Tag(ref, tag string) (api.Image, error) {
	if err := checkTags(tag); err != nil {
		return api.Image{}, err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	img, err := s.Get(ref)
	if err != nil {
		return img, err
	}
	return s.commit(s.List(), img.Digest, []string{tag})
}

func checkTags(tags ...string) error {
	for _, tag := range tags {
		if err := api.CheckImageTag(tag); err != nil {
			return refuse.Invalid("tag", "%v", err)
		}
	}
	return checkTagCount(tags)
}

func checkTagCount(tags []string) error {
	if len(tags) > api.MaxImageTags {
		return refuse.Request(api.CodeTooLarge, "an image can have at most %d tags", api.MaxImageTags)
	}
	return nil
}

// commit moves the tags to one of images, and makes those the store's. It needs changing.
func (s *Store) commit(images []api.Image, digest api.ImageDigest, tags []string) (api.Image, error) {
	for i := range images {
		images[i].Tags = slices.DeleteFunc(images[i].Tags, func(tag string) bool { return slices.Contains(tags, tag) })
	}
	img := &images[position(images, digest)]
	img.Tags = append(img.Tags, tags...)
	slices.Sort(img.Tags)
	img.Tags = slices.Compact(img.Tags)
	if err := checkTagCount(img.Tags); err != nil {
		return api.Image{}, err
	}
	if err := s.writeIndex(images); err != nil {
		return api.Image{}, err
	}
	// Sync before anybody can acquire the image, or a power cut could keep a record and lose its image.
	err := disk.Sync(s.dir)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.images = images
	return clone(*img), err
}

// Remove deletes an image with all of its tags. It refuses one that is held and,
// without force, one that a record needs.
func (s *Store) Remove(ref string, force bool) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	img, err := s.Get(ref)
	if err != nil {
		return err
	}
	if s.opts.Vacate != nil {
		defer s.opts.Vacate(img.Digest)()
	}
	if err := s.unlist(img.Digest, force); err != nil {
		return err
	}
	if s.opts.OnRemove != nil {
		s.opts.OnRemove(img.Digest)
	}
	// The tree stays whole for as long as a power cut could bring the old index back.
	if err := disk.Sync(s.dir); err != nil {
		return err
	}
	return s.discard(img.Digest)
}

// discard deletes what there is on disk of an image that the index does not list.
func (s *Store) discard(digest api.ImageDigest) error {
	return errors.Join(s.trees.Remove(digits(digest)), os.RemoveAll(s.attributesFile(digest)))
}

// unlist takes an image out of the index, if it may go. It needs changing.
func (s *Store) unlist(digest api.ImageDigest, force bool) error {
	busy := refuse.Request(api.CodeInUse, "the image %s is in use by running or queued work, or by an export; try again when that has ended", digest)
	s.mu.Lock()
	u := s.useOf(digest)
	held, taken := u.held, u.taken
	s.mu.Unlock()
	if held > 0 {
		return busy
	}
	if !force && s.opts.Needed != nil {
		records, err := s.opts.Needed(digest)
		if err != nil {
			return fmt.Errorf("count the records that need %s: %w", digest, err)
		}
		if records > 0 {
			return refuse.Request(api.CodeInUse,
				"the image %s is needed to replay retained records (%d); force its removal to give that up", digest, records)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Even work that has ended by now may have left a record that was not counted.
	if u.taken != taken {
		return busy
	}
	at := position(s.images, digest)
	images := slices.Concat(s.images[:at], s.images[at+1:])
	if err := s.writeIndex(images); err != nil {
		return err
	}
	s.images = images
	delete(s.uses, digest)
	return nil
}
