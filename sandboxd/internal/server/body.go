package server

import (
	"errors"
	"io"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/refuse"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/bulk"
)

const (
	// maxHeldBytes bounds the JSON bodies of all unanswered requests together.
	maxHeldBytes = int64(512 * api.MiB)
	// Bodies up to smallBody may use smallReserve on top, so that a few large
	// ones cannot shut everybody out.
	smallBody    = int64(api.MiB)
	smallReserve = int64(64 * api.MiB)
	// readChunk is the most of a body that is read at a time.
	readChunk = int64(64 * api.KiB)
	// After the first stall time-out, a body has a second for each so many bytes that have moved.
	// A file or an archive holds no memory, and may come from a slow pipe.
	jsonRate   = int64(256 * api.KiB)
	streamRate = int64(api.KiB)
)

// budget counts the bytes of request bodies that have been received and are still held.
type budget struct{ held atomic.Int64 }

// claim is one request's share of a budget, with the content that was decoded from its body.
type claim struct {
	budget *budget
	bytes  int64
	unmap  func()
}

// checkRoom refuses a body of this size while others hold so much.
func checkRoom(others, size int64) error {
	limit := maxHeldBytes
	if size <= smallBody {
		limit += smallReserve
	}
	if others+size > limit {
		return refuse.Request(api.CodeQueueFull,
			"unanswered requests already hold %d bytes; retry, or upload large content to /v1/files and send its id", others)
	}
	return nil
}

// growTo raises the claim, or gives it up if that would overdraw the budget. Doing so in one
// step keeps bodies that arrive together from all being refused.
func (c *claim) growTo(bytes int64) error {
	for {
		held := c.budget.held.Load()
		others, granted := held-c.bytes, bytes
		err := checkRoom(others, bytes)
		if err != nil {
			granted = 0
		}
		if c.budget.held.CompareAndSwap(held, others+granted) {
			c.bytes = granted
			return err
		}
	}
}

func (c *claim) release() {
	if c.unmap != nil {
		c.unmap()
	}
	c.budget.held.Add(-c.bytes)
	c.bytes, c.unmap = 0, nil
}

// readJSON decodes the request's body into value. The caller releases the claim when it has
// finished with value, whose inline content must not be touched after that.
func (s *Server) readJSON(w http.ResponseWriter, r *http.Request, value any, held *claim) error {
	return s.withBody(w, r, held, func(data []byte) (err error) {
		held.unmap, err = decodeTo(s.cfg.Store, data, value)
		return err
	})
}

// readOptionalJSON leaves value as it is if the body is empty.
func (s *Server) readOptionalJSON(w http.ResponseWriter, r *http.Request, value any, held *claim) error {
	return s.withBody(w, r, held, func(data []byte) error {
		if len(data) == 0 {
			return nil
		}
		return decode(data, value)
	})
}

// withBody calls use with all of a JSON body, which is valid only until it returns.
func (s *Server) withBody(w http.ResponseWriter, r *http.Request, held *claim, use func([]byte) error) error {
	buffer, body := bulk.NewBuffer(s.cfg.Store, int(r.ContentLength)), s.body(w, r)
	defer buffer.Close()
	body.pace.rate = jsonRate
	if err := receive(buffer, body, r.ContentLength, held); err != nil {
		return err
	}
	data, err := buffer.Bytes()
	if err != nil {
		return err
	}
	return use(data)
}

// receive copies a body of the given length, or of any if that is negative. A length that is only
// declared claims nothing, but one that cannot fit is refused before it is sent.
func receive(to io.Writer, body io.Reader, length int64, held *claim) error {
	const limit = int64(api.MaxRequestBytes)
	if length > limit {
		return bodyTooLarge()
	}
	if length < 0 {
		length = readChunk
	}
	if err := checkRoom(held.budget.held.Load(), length); err != nil {
		return err
	}
	chunk := make([]byte, min(length+1, readChunk))
	for {
		n, readErr := body.Read(chunk)
		if held.bytes+int64(n) > limit {
			return bodyTooLarge()
		}
		if err := held.growTo(held.bytes + int64(n)); err != nil {
			return err
		}
		if _, err := to.Write(chunk[:n]); err != nil || readErr == io.EOF {
			return err
		}
		if readErr != nil {
			return readErr
		}
	}
}

func bodyTooLarge() error {
	return refuse.Request(api.CodeTooLarge,
		"the request body is larger than %d bytes; upload large content to /v1/files and send its id", api.MaxRequestBytes)
}

// body returns the request's body, which fails with an *api.Error if the client
// stalls, trickles or breaks off.
func (s *Server) body(w http.ResponseWriter, r *http.Request) *bodyReader {
	b := &bodyReader{pace: pace{stall: s.stall, rate: streamRate}, reply: w, from: r.Body}
	if r.ContentLength == 0 {
		b.err = io.EOF
	}
	return b
}

type bodyReader struct {
	pace  pace
	reply http.ResponseWriter
	from  io.Reader
	err   error
}

func (b *bodyReader) Read(p []byte) (int, error) {
	// After the body, net/http keeps reading to notice a disconnect. If a deadline were
	// set now, its expiry would look like a disconnect and cancel a long run.
	if b.err != nil {
		return 0, b.err
	}
	allowed := b.pace.allowed()
	n, err := b.pace.time(func(deadline time.Time) (int, error) {
		_ = http.NewResponseController(b.reply).SetReadDeadline(deadline) // If it fails, so does the read.
		return b.from.Read(p)
	})
	switch {
	case err == nil || err == io.EOF:
		b.err = err
	case errors.Is(err, os.ErrDeadlineExceeded) && allowed < b.pace.stall:
		b.err = refuse.Request(api.CodeInvalidRequest,
			"the request body stalled, or came too slowly: after %v it must average %d bytes a second", b.pace.stall, b.pace.rate)
	case errors.Is(err, os.ErrDeadlineExceeded):
		b.err = refuse.Request(api.CodeInvalidRequest, "the request body stalled for %v", b.pace.stall)
	default:
		b.err = refuse.Request(api.CodeInvalidRequest, "the request body is incomplete: %v", err)
	}
	return n, b.err
}

// pace gives a body, in either direction, a deadline that only its progress moves.
// It counts only the time spent waiting for the client.
type pace struct {
	stall, waited time.Duration
	rate, moved   int64
}

// allowed is how long the next read or write may take.
func (p *pace) allowed() time.Duration {
	return p.stall - max(0, p.waited-time.Duration(p.moved/p.rate)*time.Second)
}

func (p *pace) time(move func(deadline time.Time) (int, error)) (int, error) {
	start := time.Now()
	n, err := move(start.Add(p.allowed()))
	p.waited, p.moved = p.waited+time.Since(start), p.moved+int64(n)
	return n, err
}
