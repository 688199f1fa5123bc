package trial

import (
	"strings"
	"unicode/utf8"

	"github.com/sandboxd/sandboxd/client/api"
)

const (
	// excerptBytes is how much of each end of a stream is kept.
	excerptBytes = 32 << 10
	// messageBytes bounds what a referee says about one test.
	messageBytes = 4 << 10
)

// excerpt keeps both ends of a stream: the start is what a person wants to see,
// and the end is where a runtime says why it gave up.
type excerpt struct {
	head, tail []byte
	size       int64
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.size += int64(len(p))
	n := min(len(p), excerptBytes-len(e.head))
	e.head = append(e.head, p[:n]...)
	rest := p[max(n, len(p)-excerptBytes):]
	if len(p)-n > len(rest) {
		e.tail = e.tail[:0]
	} else if len(e.tail)+len(rest) > 2*excerptBytes {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-excerptBytes:]...)
	}
	e.tail = append(e.tail, rest...)
	return len(p), nil
}

// String returns the stream, with a line of dots where its middle was dropped.
func (e *excerpt) String() string {
	if e.size > int64(len(e.head)+len(e.tail)) {
		return string(e.head) + "\n...\n" + string(e.tail)
	}
	return string(e.head) + string(e.tail)
}

// output is the stream in the form that build.Program.Explain reads.
func (e *excerpt) output() api.Output {
	return api.Output{Text: new(e.String()), Size: api.Size(e.size)}
}

// shown is the stream as a failed test shows it. A nil excerpt shows nothing.
func (e *excerpt) shown() *api.Output {
	if e == nil {
		return nil
	}
	start := e.head[:min(len(e.head), int(api.TestOutputBytes))]
	out := &api.Output{Size: api.Size(e.size), Truncated: e.size > int64(len(start))}
	text := string(start)
	if out.Truncated {
		text = trimPartialRune(text)
	}
	if utf8.ValidString(text) {
		out.Text = &text
	} else {
		// A copy, so that a kept result does not hold the whole excerpt.
		out.Base64 = append([]byte(nil), start...)
	}
	return out
}

// trimPartialRune drops a last character that a cut has left incomplete.
func trimPartialRune(s string) string {
	for i := len(s) - 1; i >= 0 && i > len(s)-utf8.UTFMax; i-- {
		if utf8.RuneStart(s[i]) {
			if !utf8.FullRuneInString(s[i:]) {
				return s[:i]
			}
			break
		}
	}
	return s
}

// tidy makes a referee's words fit to be a message.
func tidy(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > messageBytes {
		text = trimPartialRune(text[:messageBytes]) + "..."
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
