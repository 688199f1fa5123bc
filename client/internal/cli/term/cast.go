package term

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// Cast records a terminal's output as asciicast v2: a line of JSON for the header,
// and one for each event. Each is written at once, so a crash leaves a file that plays.
// It is safe for concurrent use.
type Cast struct {
	mu    sync.Mutex
	out   *json.Encoder
	start time.Time
	runes wholeRunes
	// err is the first failure, after which nothing more is written.
	err error
}

type castHeader struct {
	Version   int   `json:"version"`
	Width     int   `json:"width"`
	Height    int   `json:"height"`
	Timestamp int64 `json:"timestamp"`
	Env       struct {
		Term string `json:"TERM,omitempty"`
	} `json:"env"`
}

// NewCast writes the header for a terminal of this size, whose TERM is kind.
func NewCast(w io.Writer, columns, rows int, kind string) (*Cast, error) {
	c := &Cast{out: json.NewEncoder(w), start: time.Now()}
	c.out.SetEscapeHTML(false)
	header := castHeader{Version: 2, Width: columns, Height: rows, Timestamp: c.start.Unix()}
	header.Env.Term = kind
	return c, c.out.Encode(header)
}

// Write records output. Bytes that are not UTF-8 become U+FFFD, as the format has no place for them.
func (c *Cast) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.event("o", string(c.runes.next(p))); c.err != nil {
		return 0, c.err
	}
	return len(p), nil
}

// Resize records a new size. The next Write or Flush reports a failure.
func (c *Cast) Resize(columns, rows int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.event("r", fmt.Sprintf("%dx%d", columns, rows))
}

// Flush ends the recording, and reports whether all of it was written.
func (c *Cast) Flush() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.event("o", string(c.runes.rest()))
	return c.err
}

func (c *Cast) event(code, data string) {
	if c.err == nil && data != "" {
		seconds := json.Number(fmt.Sprintf("%.6f", time.Since(c.start).Seconds()))
		c.err = c.out.Encode([]any{seconds, code, data})
	}
}
