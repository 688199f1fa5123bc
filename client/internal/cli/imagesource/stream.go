package imagesource

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const blockSize = 512

type compression int

const (
	plain compression = iota
	gzipped
	zstandard
	bzipped
	xzipped
)

// compressionOf looks at a stream's first block.
func compressionOf(head []byte) compression {
	text := string(head)
	switch {
	case len(text) == blockSize && text[257:262] == "ustar": // a file's name may look like any magic
		return plain
	case strings.HasPrefix(text, "\x1f\x8b"):
		return gzipped
	case strings.HasPrefix(text, "\x28\xb5\x2f\xfd"),
		len(text) >= 4 && text[0]&0xf0 == 0x50 && text[1:4] == "\x2a\x4d\x18": // a skippable frame, as pzstd writes
		return zstandard
	case strings.HasPrefix(text, "BZh"):
		return bzipped
	case strings.HasPrefix(text, "\xfd7zXZ\x00"):
		return xzipped
	}
	return plain
}

func decompress(ctx context.Context, r io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(r, 1<<16)
	head, err := buffered.Peek(blockSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch compressionOf(head) {
	case gzipped:
		return gzip.NewReader(buffered)
	case zstandard:
		// With one decoder nothing reads r in the background.
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	case bzipped:
		return io.NopCloser(bzip2.NewReader(buffered)), nil
	case xzipped:
		out, _ := produce(ctx, func(w io.Writer) error { return unxz(ctx, w, buffered) })
		return out, nil
	}
	return io.NopCloser(buffered), nil
}

// unxz uses the host's program, as tar does.
func unxz(ctx context.Context, w io.Writer, r io.Reader) error {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "xz", "--decompress", "--stdout")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = r, w, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("decompress with xz: %w %s", err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}

// produce returns what write writes, and then its error. The function ends it early.
func produce(ctx context.Context, write func(io.Writer) error) (io.ReadCloser, func()) {
	r, w := io.Pipe()
	forget := context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
	go func() {
		defer forget()
		w.CloseWithError(write(w))
	}()
	return r, func() { _ = r.Close() }
}

// Meter passes r on, tells progress, which may be nil, and fails once ctx has ended.
func Meter(ctx context.Context, r io.Reader, step string, total int64, progress func(step string, done, total int64)) io.Reader {
	var done int64
	return readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		n, err := r.Read(p)
		if done += int64(n); progress != nil {
			progress(step, done, total)
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// spool is a temporary file without a name.
type spool struct {
	file *os.File
	size int64
}

func newSpool() (*spool, error) {
	f, err := os.CreateTemp("", "sandboxctl-image-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary file (TMPDIR says where): %w", err)
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &spool{file: f}, nil
}

// add appends all of r, and returns where it is.
func (s *spool) add(r io.Reader) (*io.SectionReader, error) {
	start := s.size
	n, err := io.Copy(s.file, io.LimitReader(r, maxSpool-start+1))
	if s.size += n; s.size > maxSpool {
		err = fmt.Errorf("it unpacks to more than %d GiB", maxSpool>>30)
	}
	return io.NewSectionReader(s.file, start, n), err
}

func (s *spool) close() { _ = s.file.Close() }
