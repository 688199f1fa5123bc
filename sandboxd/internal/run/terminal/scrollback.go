package terminal

import (
	"bytes"
	"regexp"
)

// longLineBytes is the most that is left out to start at a line.
const longLineBytes = 4 << 10

// questions matches the common sequences that a terminal answers by typing: those for its identity,
// cursor, version, keyboard, modes and size; for its colours; and for its settings and capabilities.
var questions = regexp.MustCompile(`\x1b(?:\[(?:[>=]?0?c|\??\d+n|>0?q|\?u|\??\d+\$p|(?:1[13-9]|2[01])t)` +
	`|\][\d;]+\?(?:\a|\x1b\\)` +
	`|P[$+]q[^\x1b]*\x1b\\)`)

// scrollback returns what a new viewer is shown of old output, whose start may have been cut off.
func scrollback(old []byte, cut bool) []byte {
	if cut {
		// The cut may be within a character or a control sequence.
		old = old[bytes.IndexByte(old[:min(len(old), longLineBytes)], '\n')+1:]
	}
	// The program no longer waits for the answers, and would take them for keys.
	return questions.ReplaceAllLiteral(old, nil)
}
