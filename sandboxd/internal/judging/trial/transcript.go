package trial

import (
	"strings"
	"sync"

	"github.com/sandboxd/sandboxd/client/api"
)

// transcript records the start of an interaction, over all of its passes.
type transcript struct {
	mu        sync.Mutex
	room      int
	turns     []turn
	truncated bool
}

type turn struct {
	from api.Speaker
	said []byte
}

// speaker is the tap on one side's pipe.
type speaker struct {
	*transcript
	name api.Speaker
}

func (s speaker) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(p), s.room)
	s.room -= n
	s.truncated = s.truncated || n < len(p)
	if n > 0 {
		if len(s.turns) == 0 || s.turns[len(s.turns)-1].from != s.name {
			s.turns = append(s.turns, turn{from: s.name})
		}
		last := &s.turns[len(s.turns)-1]
		last.said = append(last.said, p[:n]...)
	}
	return len(p), nil
}

func (t *transcript) result() *api.Transcript {
	t.mu.Lock()
	defer t.mu.Unlock()
	out := &api.Transcript{Entries: make([]api.TranscriptEntry, len(t.turns)), Truncated: t.truncated}
	for i, turn := range t.turns {
		text := string(turn.said)
		if t.truncated && i == len(t.turns)-1 {
			text = trimPartialRune(text)
		}
		out.Entries[i] = api.TranscriptEntry{From: turn.from, Text: strings.ToValidUTF8(text, "\uFFFD")}
	}
	return out
}
