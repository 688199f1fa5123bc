package image

import (
	"archive/tar"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
)

// Archive writes the store, as the directory dir, into a tar archive, and counts the images.
// When root unpacks it, every tree is as Seal left it.
func (s *Store) Archive(to *tar.Writer, dir string) (int, error) {
	var images []api.Image
	var held []*Handle
	for _, img := range s.List() {
		// It fails only for an image that has just been removed.
		if h, err := s.Acquire(string(img.Digest)); err == nil {
			defer h.Release()
			images, held = append(images, img), append(held, h)
		}
	}
	if len(images) == 0 {
		return 0, nil
	}
	index, err := encodeIndex(images)
	now := time.Now().Truncate(time.Second)
	for _, h := range []*tar.Header{
		{Typeflag: tar.TypeDir, Name: dir + "/", Mode: 0o700, ModTime: now},
		{Typeflag: tar.TypeDir, Name: path.Join(dir, treesName) + "/", Mode: 0o700, ModTime: now},
		{Typeflag: tar.TypeDir, Name: path.Join(dir, attributesName) + "/", Mode: 0o700, ModTime: now},
		{Name: path.Join(dir, indexName), Mode: 0o600, Size: int64(len(index)), ModTime: now},
	} {
		if err == nil {
			err = to.WriteHeader(h)
		}
	}
	if err == nil {
		_, err = to.Write(index)
	}
	if err != nil {
		return 0, err
	}
	for _, h := range held {
		x := exporter{to: to, top: path.Join(dir, treesName, digits(h.digest)), names: map[inode]string{}}
		err := h.walk(".", x.add)
		if err == nil {
			err = h.archiveAttributes(to, path.Join(dir, attributesName, digits(h.digest)), now)
		}
		if err != nil {
			return 0, fmt.Errorf("copy the image %s: %w", h.digest, err)
		}
	}
	return len(images), nil
}

func (h *Handle) archiveAttributes(to *tar.Writer, name string, now time.Time) error {
	f, err := h.Attributes()
	if f == nil {
		return err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err == nil {
		err = to.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: info.Size(), ModTime: now})
	}
	if err == nil {
		_, err = io.Copy(to, f)
	}
	return err
}
