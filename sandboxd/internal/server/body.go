package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
)

const (
	// maxHeldBytes bounds the JSON bodies of all unanswered requests together.
	maxHeldBytes = int64(512 * api.MiB)
	// Bodies up to smallBody may use smallReserve on top, so that a few large
	// ones cannot shut everybody out.
	smallBody    = int64(64 * api.KiB)
	smallReserve = int64(64 * api.MiB)
	// firstChunk is the buffer that a body of unknown length starts with.
	firstChunk = int64(4 * api.KiB)
)

// budget counts the bytes of request bodies that are in memory.
type budget struct{ held atomic.Int64 }

// claim is one request's share of a budget.
type claim struct {
	budget *budget
	bytes  int64
}

// growTo raises the claim, unless that would overdraw the budget.
func (c *claim) growTo(bytes int64) error {
	limit := maxHeldBytes
	if bytes <= smallBody {
		limit += smallReserve
	}
	for {
		held := c.budget.held.Load()
		wanted := held + bytes - c.bytes
		if wanted > limit {
			return refuse.Request(api.CodeQueueFull,
				"unanswered requests already hold %d bytes; retry, or upload large content to /v1/files and send its id", held)
		}
		if c.budget.held.CompareAndSwap(held, wanted) {
			c.bytes = bytes
			return nil
		}
	}
}

func (c *claim) release() {
	c.budget.held.Add(-c.bytes)
	c.bytes = 0
}

// readJSON decodes the request's body into value. The caller releases the claim
// when it has finished with value, which is about as large as the body was.
func (s *Server) readJSON(w http.ResponseWriter, r *http.Request, value any, held *claim) error {
	data, err := readAll(s.body(w, r), r.ContentLength, held)
	if err != nil {
		return err
	}
	return decode(data, value)
}

// readAll reads a body of the given length, or of any if that is negative.
func readAll(body io.Reader, length int64, held *claim) ([]byte, error) {
	const limit = int64(api.MaxRequestBytes)
	if length > limit {
		return nil, bodyTooLarge()
	}
	size := length
	if length < 0 {
		size = firstChunk
	}
	var data []byte
	for {
		if err := held.growTo(size); err != nil {
			return nil, err
		}
		// The spare byte shows whether the body ends at size.
		data = append(make([]byte, 0, size+1), data...)
		for len(data) < cap(data) {
			n, err := body.Read(data[len(data):cap(data)])
			data = data[:len(data)+n]
			switch {
			case int64(len(data)) > limit:
				return nil, bodyTooLarge()
			case err == io.EOF:
				return data, nil
			case err != nil:
				return nil, err
			}
		}
		size = min(max(2*size, firstChunk), limit)
	}
}

func bodyTooLarge() error {
	return refuse.Request(api.CodeTooLarge,
		"the request body is larger than %d bytes; upload large content to /v1/files and send its id", api.MaxRequestBytes)
}

// body returns the request's body, which fails with an *api.Error if the client
// stalls or breaks off.
func (s *Server) body(w http.ResponseWriter, r *http.Request) *bodyReader {
	b := &bodyReader{server: s, reply: w, from: r.Body}
	if r.ContentLength == 0 {
		b.err = io.EOF
	}
	return b
}

type bodyReader struct {
	server *Server
	reply  http.ResponseWriter
	from   io.Reader
	err    error
}

func (b *bodyReader) Read(p []byte) (int, error) {
	// After the body, net/http keeps reading to notice a disconnect. If a deadline were
	// set now, its expiry would look like a disconnect and cancel a long run.
	if b.err != nil {
		return 0, b.err
	}
	b.server.extendRead(b.reply)
	n, err := b.from.Read(p)
	switch {
	case err == nil || err == io.EOF:
		b.err = err
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.err = refuse.Request(api.CodeInvalidRequest, "the request body stalled for %v", b.server.stall)
	default:
		b.err = refuse.Request(api.CodeInvalidRequest, "the request body is incomplete: %v", err)
	}
	return n, b.err
}
