package term

import (
	"slices"
	"strings"
	"testing"
)

const splitText = "aé€😀\x1b[0m\r\n\xff\xf0\x9f"

func TestAWriterEscapesAlikeWhereverTheStreamIsCut(t *testing.T) {
	for size := 1; size <= len(splitText); size++ {
		var out strings.Builder
		w := Writer{dst: &out, escapes: true}
		for chunk := range slices.Chunk([]byte(splitText), size) {
			if n, err := w.Write(chunk); n != len(chunk) || err != nil {
				t.Fatal(n, err)
			}
		}
		if err := w.Flush(); err != nil || out.String() != EscapeLines(splitText) {
			t.Errorf("in pieces of %d: %q, %v", size, out.String(), err)
		}
	}
}
