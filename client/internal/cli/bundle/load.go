package bundle

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

// Bundle is an open bundle whose files match their hashes.
type Bundle struct {
	archive  *zip.ReadCloser
	entries  map[string]*zip.File
	manifest manifest
}

// Open reads and checks a bundle. It fails with ErrInvalid.
func Open(path string) (*Bundle, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", path, ErrInvalid, err)
	}
	b := &Bundle{archive: archive, entries: map[string]*zip.File{}}
	for _, check := range []func() error{b.index, b.readManifest, b.checkRequest, b.checkFiles} {
		if err := check(); err != nil {
			b.Close()
			return nil, fmt.Errorf("%s: %w: %w", path, ErrInvalid, err)
		}
	}
	return b, nil
}

// Close releases the file.
func (b *Bundle) Close() { _ = b.archive.Close() }

// index can trust the stated sizes: the zip reader fails an entry that outgrows its own.
func (b *Bundle) index() error {
	if n := len(b.archive.File); n > maxEntries {
		return fmt.Errorf("it has %d entries; the most is %d", n, maxEntries)
	}
	room := uint64(maxBytes)
	for _, entry := range b.archive.File {
		if entry.UncompressedSize64 > room {
			return fmt.Errorf("it holds more than %v", maxBytes)
		}
		if b.entries[entry.Name] != nil {
			return fmt.Errorf("it has %.100q twice", entry.Name)
		}
		room -= entry.UncompressedSize64
		b.entries[entry.Name] = entry
	}
	return nil
}

func (b *Bundle) read(name string, use func(io.Reader) error) error {
	entry := b.entries[name]
	if entry == nil {
		return fmt.Errorf("it lacks %.100q", name)
	}
	content, err := entry.Open()
	if err == nil {
		err = errors.Join(use(content), content.Close())
	}
	if err != nil {
		return fmt.Errorf("%.100s: %w", name, err)
	}
	return nil
}

func (b *Bundle) readManifest() error {
	if entry := b.entries[manifestName]; entry != nil && entry.UncompressedSize64 > uint64(maxManifestBytes) {
		return fmt.Errorf("%s is larger than %v", manifestName, maxManifestBytes)
	}
	return b.read(manifestName, func(r io.Reader) error {
		data, err := io.ReadAll(r)
		if err != nil {
			return err
		}
		// Another version may not fit the types, and that is not what to report.
		err = json.Unmarshal(data, &b.manifest)
		if m := &b.manifest; m.Format != "" && (m.Format != format || m.Version != version) || m.Format == "" && err == nil {
			return fmt.Errorf("is version %d of %.40q; this program reads version %d of %q", m.Version, m.Format, version, format)
		}
		return err
	})
}

// checkRequest holds the programs and tests against the hashes in the record.
func (b *Bundle) checkRequest() error {
	request, record := &b.manifest.Request, &b.manifest.Record
	same := func(files map[string]api.Source, digests map[string]api.Digest) bool {
		return maps.EqualFunc(files, digests, func(s api.Source, d api.Digest) bool { return s.Digest() == d })
	}
	problem := &request.Problem
	if !same(request.Files, record.Sources) || !same(problem.Grader.Files, record.Grader) || !same(problem.Checker.Files, record.Checker) ||
		problem.Interactor != nil && !same(problem.Interactor.Files, record.Interactor) ||
		problem.Scorer != nil && !same(problem.Scorer.Files, record.Scorer) {
		return errors.New("the sources are not those of its record")
	}
	if request.Tests() != len(record.Tests) || problem.UnitTests.Digest() != record.UnitTests {
		return errors.New("the tests are not those of its record")
	}
	tests := problem.Tests
	if request.Run != nil {
		tests = slices.Repeat([]api.Test{request.Run.Test()}, len(record.Tests))
	}
	for i, test := range tests {
		want, input := record.Tests[i], test.Input.Digest()
		matches := func(s api.Source, d api.Digest) bool {
			if want.Hidden && d != "" {
				return api.Seal(input, s.Digest()) == d
			}
			return s.Digest() == d
		}
		if !matches(test.Input, want.Input) || !matches(test.Answer, want.Answer) || !maps.EqualFunc(test.Files, want.Files, matches) {
			return fmt.Errorf("test %.80q is not that of its record", want.Name)
		}
	}
	return nil
}

func (b *Bundle) checkFiles() error {
	for _, id := range b.manifest.Request.StoredFiles().IDs() {
		err := b.read(fileEntry(id), func(r io.Reader) error {
			sum := sha256.New()
			if _, err := io.Copy(sum, r); err != nil {
				return err
			}
			if fmt.Sprintf("sha256:%x", sum.Sum(nil)) != string(id) {
				return errors.New("does not match its hash")
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Load gives a daemon the files and images that it lacks, and returns the replay to submit.
func (b *Bundle) Load(ctx context.Context, c *client.Client) (api.Submission, error) {
	request := b.manifest.Request
	request.Original = b.manifest.Record.Original(api.ReplayBundle)
	for _, digest := range b.manifest.images() {
		if err := b.loadImage(ctx, c, digest); err != nil {
			return request, err
		}
	}
	for _, id := range b.manifest.Request.StoredFiles().IDs() {
		_, err := c.Stat(ctx, id)
		if errors.Is(err, client.ErrNotFound) {
			err = b.read(fileEntry(id), func(r io.Reader) error {
				_, err := c.Upload(ctx, r)
				return err
			})
		}
		if err != nil {
			return request, err
		}
	}
	return request, nil
}

func (b *Bundle) loadImage(ctx context.Context, c *client.Client, digest string) error {
	if _, err := c.Image(ctx, digest); !errors.Is(err, client.ErrNotFound) {
		return err
	} else if b.entries[imageEntry(digest)] == nil {
		return fmt.Errorf("%w; import that image, or export the bundle with --with-image", err)
	}
	return b.read(imageEntry(digest), func(r io.Reader) error {
		image, err := c.ImportImage(ctx, r)
		if err == nil && string(image.Digest) != digest {
			return fmt.Errorf("%w: it was imported as %s, which is not its name", ErrInvalid, image.Digest)
		}
		return err
	})
}
