package runner

import (
	"fmt"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

// capture receives one output stream. It keeps the start in memory, and touches
// the store only when the stream outgrows that.
type capture struct {
	store *store.Store
	head  []byte
	size  api.Size
	spill *store.Writer
}

func (c *capture) Write(p []byte) (int, error) {
	if len(p) > c.room() {
		if err := c.writeToStore(p); err != nil {
			return 0, fmt.Errorf("store the output: %w", err)
		}
	}
	c.keep(p)
	return len(p), nil
}

func (c *capture) room() int { return int(api.InlineOutputBytes) - len(c.head) }

func (c *capture) keep(p []byte) {
	c.head = append(c.head, p[:min(c.room(), len(p))]...)
	c.size += api.Size(len(p))
}

func (c *capture) writeToStore(p []byte) error {
	if c.spill == nil {
		spill, err := c.store.NewOutputWriter()
		if err != nil {
			return err
		}
		c.spill = spill
		if _, err := spill.Write(c.head); err != nil {
			return err
		}
	}
	_, err := c.spill.Write(p)
	return err
}

// inline describes the stream without storing it. cut says that the output limit
// cost it bytes.
func (c *capture) inline(cut bool) api.Output {
	overflowed := c.size > api.Size(len(c.head))
	out := api.Output{Size: c.size, Truncated: cut || overflowed}
	whole := c.head
	if overflowed {
		whole = trimPartialRune(whole)
	}
	if utf8.Valid(whole) {
		out.Text = new(string(whole))
	} else {
		out.Base64 = c.head
	}
	return out
}

// commit stores a stream that did not fit inline, and returns its id.
func (c *capture) commit() (api.FileID, error) {
	if c.spill == nil {
		return "", nil
	}
	file, err := c.spill.Commit()
	if err != nil {
		return "", fmt.Errorf("store the output: %w", err)
	}
	c.spill = nil
	return file.ID, nil
}

// discard drops what was spilled and not committed.
func (c *capture) discard() {
	if c.spill != nil {
		c.spill.Abort()
		c.spill = nil
	}
}

// Head receives an output stream of which only the start is kept.
type Head struct{ c capture }

func (h *Head) Write(p []byte) (int, error) {
	h.c.keep(p)
	return len(p), nil
}

// Output describes the stream so far.
func (h *Head) Output() api.Output { return h.c.inline(false) }

// trimPartialRune drops a last character that is valid as far as it goes.
func trimPartialRune(b []byte) []byte {
	for i := len(b) - 1; i >= 0 && i > len(b)-utf8.UTFMax; i-- {
		if utf8.RuneStart(b[i]) {
			if !utf8.FullRune(b[i:]) {
				return b[:i]
			}
			break
		}
	}
	return b
}
