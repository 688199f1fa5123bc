package trial

import (
	"strings"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/clip"
)

const (
	// excerptBytes is how much of each end of a stream is kept.
	excerptBytes = 32 << 10
	// messageBytes bounds what a validator says about one test.
	messageBytes = 4 << 10
)

// newExcerpt keeps both ends of a stream: the start is what a person wants to see,
// and the end is where a runtime says why it gave up.
func newExcerpt() *clip.Buffer { return &clip.Buffer{HeadBytes: excerptBytes, TailBytes: excerptBytes} }

// shown is a stream as a failed test shows it, or nil if it was not kept.
func shown(stream *clip.Buffer) *api.Output {
	if stream == nil {
		return nil
	}
	return new(stream.Output(api.TestOutputBytes))
}

// cleanMessage trims what a validator wrote, bounds it and makes it valid UTF-8.
func cleanMessage(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > messageBytes {
		text = clip.TrimPartialRune(text[:messageBytes]) + "..."
	}
	return strings.Clone(strings.ToValidUTF8(text, "\uFFFD"))
}

// join adds detail to a summary, if there is any.
func join(summary, detail string) string {
	if detail == "" {
		return summary
	}
	return summary + ": " + detail
}
