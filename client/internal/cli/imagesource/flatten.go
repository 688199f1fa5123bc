package imagesource

import (
	"archive/tar"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// layer is one tar of changes.
type layer struct {
	open func() (io.ReadCloser, error)
	// digest and size are of the stored form. A saved image states neither.
	digest v1.Hash
	size   int64
}

// flattener applies layers from the lowest up.
//
// The library's mutate.Extract works from the top down in one pass. That puts
// a hard link before its target or gives it a later layer's content, and after
// a failure it still writes the end of the tar.
type flattener struct {
	root    *node
	spool   *spool
	entries int
}

func flatten(ctx context.Context, kind string, config *v1.ConfigFile, layers []layer, opts Options) (*Source, error) {
	if len(layers) == 0 || len(layers) > maxLayers {
		return nil, fmt.Errorf("the image has %d layers: want 1 to %d", len(layers), maxLayers)
	}
	if len(layers) != len(config.RootFS.DiffIDs) {
		return nil, fmt.Errorf("the image has %d layers, but its configuration lists %d", len(layers), len(config.RootFS.DiffIDs))
	}
	s, err := newSpool()
	if err != nil {
		return nil, err
	}
	f := &flattener{root: newDirectory(), spool: s}
	for i, l := range layers {
		step := fmt.Sprintf("layer %d of %d", i+1, len(layers))
		if err := f.add(ctx, l, config.RootFS.DiffIDs[i], step, opts); err != nil {
			s.close()
			return nil, fmt.Errorf("%s: %w", step, err)
		}
	}
	r, stop := produceTar(ctx, func(w *tar.Writer) error { return f.root.write(w, "", map[*node]string{}) })
	return &Source{Reader: r, Kind: kind, Size: s.size + int64(f.entries)*blockSize*3/2, closer: func() { stop(); s.close() }}, nil
}

func (f *flattener) add(ctx context.Context, l layer, diffID v1.Hash, step string, opts Options) error {
	blob, err := l.open()
	if err != nil {
		return err
	}
	defer func() { _ = blob.Close() }()
	stored := Meter(ctx, blob, step, l.size, opts.Progress)
	if l.digest != (v1.Hash{}) {
		stored = verified(stored, l.digest)
	}
	unpacked, err := decompress(ctx, stored)
	if err != nil {
		return err
	}
	defer func() { _ = unpacked.Close() }()
	content := verified(Meter(ctx, unpacked, "", 0, nil), diffID)
	changes, err := f.read(tar.NewReader(content))
	if err != nil {
		return err
	}
	// Digests are compared at the end of a stream, which is past the end of its tar.
	for _, r := range []io.Reader{content, stored} {
		if _, err := io.Copy(io.Discard, r); err != nil {
			return err
		}
	}
	for _, c := range changes {
		if err := f.root.apply(c); err != nil {
			return fmt.Errorf("%q: %w", path.Join(path.Join(c.dir...), c.name), err)
		}
	}
	return nil
}

// read applies a layer's whiteouts and returns the rest, since a whiteout hides
// only what is in lower layers, wherever it stands in its own.
func (f *flattener) read(r *tar.Reader) ([]change, error) {
	var changes []change
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return changes, nil
		} else if err != nil {
			return nil, err
		}
		if f.entries++; f.entries > maxEntries {
			return nil, fmt.Errorf("the layers have more than %d entries", maxEntries)
		}
		if len(header.Name) > maxPathBytes || len(header.Linkname) > maxPathBytes {
			return nil, fmt.Errorf("%.60q has a path of more than %d bytes", header.Name, maxPathBytes)
		}
		parts, err := splitPath(header.Name)
		if err != nil {
			return nil, err
		}
		if len(parts) == 0 || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		dir, name := parts[:len(parts)-1], parts[len(parts)-1]
		if strings.HasPrefix(name, whiteout) {
			f.root.hide(dir, name)
			continue
		}
		n := &node{kind: header.Typeflag, target: header.Linkname}
		n.attributes = attributes{uid: header.Uid, gid: header.Gid, mode: header.Mode, mtime: header.ModTime.Unix()}
		switch n.kind {
		case tar.TypeDir:
			n.children = map[string]*node{}
		case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
			n.kind = tar.TypeReg
			if n.content, err = f.spool.add(r); err != nil {
				return nil, fmt.Errorf("%q: %w", header.Name, err)
			}
		}
		changes = append(changes, change{dir, name, n})
	}
}

// verified passes r on, and ends with an error unless r has the digest.
func verified(r io.Reader, want v1.Hash) io.Reader {
	sum, err := v1.Hasher(want.Algorithm)
	if err != nil {
		return readerFunc(func([]byte) (int, error) { return 0, err })
	}
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		_, _ = sum.Write(p[:n]) // a hash never fails
		if errors.Is(err, io.EOF) && hexOf(sum) != want.Hex {
			err = fmt.Errorf("its digest is %s:%s, but should be %s", want.Algorithm, hexOf(sum), want)
		}
		return n, err
	})
}

func hexOf(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)) }
