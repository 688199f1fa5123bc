// Package imagesource turns the forms in which root file systems are kept into
// the one plain tar that the daemon imports.
//
//	source, err := imagesource.Open(ctx, "contest.tar.zst", imagesource.Options{})
//	...
//	defer source.Close()
//	image, err := c.ImportImage(ctx, source, "contest:2026")
//
// Open takes a root folder, a tar, an OCI layout or a "docker save" archive, and
// tells them apart by content. Read takes any of the archives as a stream, and
// Pull asks a registry. Archives and layers are checked before these return.
//
// Nothing is unpacked on this host. What must be read twice waits in a file
// without a name in $TMPDIR, so no way of ending leaves anything behind.
package imagesource

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
)

// These bound the client's memory and disk. The daemon has limits of its own.
const (
	maxEntries   = 2_000_000
	maxPathBytes = 4096
	maxSpool     = 64 << 30
	maxDocument  = 4 << 20 // a manifest, an index or a configuration
	maxManifests = 1000
	maxLayers    = 1000
	maxLinks     = 40
)

// Options choose among several images, and follow the work.
type Options struct {
	// Name is the name or the manifest digest of an image in a layout or an archive.
	Name string
	// Platform is such as "linux/arm64". It defaults to the host's.
	Platform string
	// Insecure lets Pull use plain HTTP.
	Insecure bool
	// Progress is told how many bytes of a step are done. A total of 0 is unknown.
	// It may be called from any goroutine.
	Progress func(step string, done, total int64)
}

// Source is a root file system as a plain tar. After a failure, Read returns
// the error, and never the end of the tar.
type Source struct {
	io.Reader
	// Kind says what was found, such as "an OCI layout".
	Kind string
	// Size is about the length of the tar, or 0 if that is unknown.
	Size int64

	closer func()
}

// Close frees what the source holds.
func (s *Source) Close() { s.closer() }

// Open reads the folder or the archive at path.
func Open(ctx context.Context, path string, opts Options) (*Source, error) {
	source, err := open(ctx, path, opts)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return source, nil
}

func open(ctx context.Context, path string, opts Options) (*Source, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		if source, err := openLayered(ctx, folder(path), opts); source != nil || err != nil {
			return source, err
		}
		return openRootFolder(ctx, path, opts)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	head := make([]byte, blockSize)
	if n, _ := f.ReadAt(head, 0); info.Mode().IsRegular() && compressionOf(head[:n]) == plain {
		return openArchive(ctx, f, info.Size(), opts)
	}
	defer func() { _ = f.Close() }()
	return read(ctx, f, info.Size(), opts)
}

// Read is Open for an archive that arrives as a stream.
func Read(ctx context.Context, r io.Reader, opts Options) (*Source, error) {
	source, err := read(ctx, r, 0, opts)
	if err != nil {
		return nil, fmt.Errorf("read the archive: %w", err)
	}
	return source, nil
}

// read keeps the stream, since what it is may show only in its last entry.
func read(ctx context.Context, r io.Reader, size int64, opts Options) (*Source, error) {
	// Through a pipe, cancelling works even while r blocks.
	piped, stop := produce(ctx, func(w io.Writer) error {
		_, err := io.Copy(w, Meter(ctx, r, "reading", size, opts.Progress))
		return err
	})
	defer stop()
	unpacked, err := decompress(ctx, piped)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unpacked.Close() }()
	s, err := newSpool()
	if err != nil {
		return nil, err
	}
	if _, err := s.add(unpacked); err != nil {
		s.close()
		return nil, err
	}
	return openArchive(ctx, s.file, s.size, opts)
}

// openArchive takes f over.
func openArchive(ctx context.Context, f *os.File, size int64, opts Options) (*Source, error) {
	closer := func() { _ = f.Close() }
	members, err := indexArchive(ctx, f, size)
	if err != nil {
		closer()
		return nil, err
	}
	source, err := openLayered(ctx, members, opts)
	if source == nil && err == nil {
		err = opts.refuseChoice()
	}
	if source != nil || err != nil {
		closer()
		return source, err
	}
	return &Source{Reader: io.NewSectionReader(f, 0, size), Kind: "a root tar", Size: size, closer: closer}, nil
}

func (o Options) refuseChoice() error {
	if o.Name != "" || o.Platform != "" {
		return errors.New("it is one root file system, with no name or platform to choose by")
	}
	return nil
}
