// Package asciicast records a terminal in the format asciicast v2.
//
//	cast, err := asciicast.NewWriter(file, 80, 24, "xterm")
//	_, err = cast.Write(output)
//	err = cast.Flush()
package asciicast

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/sandboxd/sandboxd/client/internal/runes"
)

// ContentType is the media type of a recording.
const ContentType = "application/x-asciicast"

// Writer records a terminal's output: a line of JSON for the header, and one for each
// event. Each is written at once and in one call, so a crash leaves a file that plays.
// It is safe for concurrent use.
type Writer struct {
	mu    sync.Mutex
	out   *json.Encoder
	start time.Time
	runes runes.Joiner
	// err is the first failure, after which nothing more is written.
	err error
}

type fileHeader struct {
	Version   int   `json:"version"`
	Width     int   `json:"width"`
	Height    int   `json:"height"`
	Timestamp int64 `json:"timestamp"`
	Env       struct {
		Term string `json:"TERM,omitempty"`
	} `json:"env"`
}

// NewWriter writes the header for a terminal of this size, whose TERM is kind.
func NewWriter(w io.Writer, columns, rows int, kind string) (*Writer, error) {
	c := &Writer{out: json.NewEncoder(w), start: time.Now()}
	c.out.SetEscapeHTML(false)
	header := fileHeader{Version: 2, Width: columns, Height: rows, Timestamp: c.start.Unix()}
	header.Env.Term = kind
	return c, c.out.Encode(header)
}

// Write records output. Bytes that are not UTF-8 become U+FFFD, as the format has no place for them.
func (c *Writer) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.event("o", string(c.runes.Next(p))); c.err != nil {
		return 0, c.err
	}
	return len(p), nil
}

// Resize records a new size. The next Write or Flush reports a failure.
func (c *Writer) Resize(columns, rows int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.event("r", fmt.Sprintf("%dx%d", columns, rows))
}

// Mark records a marker, which players list by its label. The next Write or Flush reports a failure.
func (c *Writer) Mark(label string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.event("m", label)
}

// Flush ends the recording, and reports whether all of it was written.
func (c *Writer) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.event("o", string(c.runes.Rest()))
	return c.err
}

func (c *Writer) event(code, data string) {
	if c.err == nil && data != "" {
		seconds := json.Number(fmt.Sprintf("%.6f", time.Since(c.start).Seconds()))
		c.err = c.out.Encode([]any{seconds, code, data})
	}
}
