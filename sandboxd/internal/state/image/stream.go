package image

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

const (
	// headerAllowance is how much of the stream an entry may take on average, besides its content.
	headerAllowance = 16 << 10
	// maxPadding bounds the zeros that may follow the archive, to fill its last record.
	maxPadding = 16 << 20
	chunkBytes = 256 << 10
)

// stream is what the tar reader reads. That reader takes an end between two entries
// for the end of the archive, but never reads past a real end marker. So here every
// end of input is an error.
type stream struct {
	ctx  context.Context
	from *bufio.Reader
	// left bounds extended headers too, which the tar reader consumes out of sight.
	left int64
	// failure is the error that did not come from the archive's format.
	failure error
}

func (s *stream) Read(p []byte) (n int, err error) {
	if s.failure == nil {
		s.failure = s.ctx.Err()
	}
	if s.failure == nil && s.left < 0 {
		s.failure = refuse.Request(api.CodeTooLarge, "the archive's headers are too large for its entries")
	}
	if s.failure != nil {
		return 0, s.failure
	}
	n, err = s.from.Read(p)
	s.left -= int64(n)
	switch {
	case err == io.EOF && n > 0:
		err = nil
	case err == io.EOF:
		err = refuse.Request(api.CodeInvalidRequest, "the archive is cut short: it ends before its end marker")
	}
	s.failure = err
	return n, err
}

// explain says whose fault an error of the tar reader is.
func (s *stream) explain(err error) error {
	switch {
	case s.failure != nil:
		return s.failure
	case errors.Is(err, tar.ErrHeader):
		return refuse.Request(api.CodeInvalidRequest, "the archive is damaged, or is not an uncompressed tar archive")
	}
	return refuse.Request(api.CodeInvalidRequest, "the archive is damaged: %v", err)
}

// finish reads on from the end marker, so that a late failure of the sender is noticed, and
// a second archive is not dropped in silence.
func (s *stream) finish(buffer []byte) error {
	for total := 0; ; {
		n, err := s.from.Read(buffer)
		if total += n; total > maxPadding || len(bytes.TrimLeft(buffer[:n], "\x00")) > 0 {
			return refuse.Request(api.CodeInvalidRequest, "the archive goes on after its end marker")
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}
