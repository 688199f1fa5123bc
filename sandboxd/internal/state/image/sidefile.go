package image

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/disk"
)

// Attributes opens the owners and modes that the image's archive had, or returns nil if it has
// none. A later import does not change a file that is open.
//
// Each entry has the record "UID GID MODE PATH\x00", sorted by the bytes of the path, which is
// relative to the top. IDs are decimal and at most 65534. The mode is octal, and 777 for a
// symbolic link. The top, the mount points and the stand-ins have no record. Paths that share
// an inode in the tree can differ, if a later archive had them as copies.
func (h *Handle) Attributes() (*os.File, error) {
	f, err := os.Open(h.store.attributesFile(h.digest))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return f, err
}

func (s *Store) attributesDir() string { return filepath.Join(s.dir, attributesName) }

func (s *Store) attributesFile(digest api.ImageDigest) string {
	return filepath.Join(s.attributesDir(), digits(digest))
}

// writeAttributes replaces an image's attributes durably, unless there are no records. It needs changing.
func (s *Store) writeAttributes(digest api.ImageDigest, records []record) error {
	if len(records) == 0 {
		return nil
	}
	if err := os.MkdirAll(s.attributesDir(), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(s.attributesDir(), "new-")
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(f, chunkBytes)
	for _, r := range records {
		_, _ = w.WriteString(r.String()) // Flush repeats an error.
	}
	if err = errors.Join(w.Flush(), f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), s.attributesFile(digest))
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return errors.Join(disk.Sync(s.attributesDir()), disk.Sync(s.dir))
}

// sweepAttributes deletes the files that belong to no listed image.
func (s *Store) sweepAttributes() error {
	files, err := os.ReadDir(s.attributesDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, f := range files {
		if position(s.images, api.ImageDigest(digestPrefix+f.Name())) < 0 {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.attributesDir(), f.Name())))
		}
	}
	return err
}
