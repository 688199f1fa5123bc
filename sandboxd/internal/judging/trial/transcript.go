package trial

import (
	"strings"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/run/clip"
)

// transcript records the start of an interaction, over all of its passes.
type transcript struct {
	mu    sync.Mutex
	text  clip.Buffer
	turns []turn
}

// turn is a stretch of the text that one side wrote.
type turn struct {
	from       api.Speaker
	start, end int
}

// speaker is the tap on one side's pipe.
type speaker struct {
	*transcript
	name api.Speaker
}

func (s speaker) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	start := len(s.text.Head())
	n, err := s.text.Write(p)
	if end, last := len(s.text.Head()), len(s.turns)-1; last >= 0 && s.turns[last].from == s.name {
		s.turns[last].end = end
	} else if end > start {
		s.turns = append(s.turns, turn{s.name, start, end})
	}
	return n, err
}

func (t *transcript) result() *api.Transcript {
	t.mu.Lock()
	defer t.mu.Unlock()
	out := &api.Transcript{Entries: make([]api.TranscriptEntry, len(t.turns)), Truncated: t.text.Size > t.text.HeadBytes}
	for i, turn := range t.turns {
		text := string(t.text.Head()[turn.start:turn.end])
		if out.Truncated && i == len(t.turns)-1 {
			text = clip.TrimPartialRune(text)
		}
		out.Entries[i] = api.TranscriptEntry{From: turn.from, Text: strings.ToValidUTF8(text, "\uFFFD")}
	}
	return out
}
