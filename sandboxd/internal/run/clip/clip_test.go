package clip

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// writeInPieces writes size seeded bytes in pieces of any length, and returns them.
func writeInPieces(b *Buffer, size int) string {
	random := rand.New(rand.NewPCG(1, uint64(size)))
	all := make([]byte, size)
	for i := range all {
		all[i] = byte('a' + random.IntN(26))
	}
	for rest := all; len(rest) > 0; {
		n, _ := b.Write(rest[:min(len(rest), 1+random.IntN(1<<random.IntN(12)))])
		rest = rest[n:]
	}
	return string(all)
}

func TestBothEndsAreKept(t *testing.T) {
	const each = 512
	for size := 0; size < 20*each; size += each/2 + 1 {
		b := &Buffer{HeadBytes: each, TailBytes: each}
		all := writeInPieces(b, size)
		head, tail, cut := strings.Cut(b.String(), "\n...\n")
		switch {
		case !cut && head != all, !strings.HasPrefix(all, head), !strings.HasSuffix(all, tail):
			t.Errorf("what is kept of %d bytes is not a part of them", size)
		case cut && min(len(head), len(tail)) < each, len(head)+len(tail) > 3*each:
			t.Errorf("of %d bytes, %d and %d are kept", size, len(head), len(tail))
		}
	}
}

func TestWithoutATailOnlyTheStartIsKept(t *testing.T) {
	b := &Buffer{HeadBytes: 100}
	all := writeInPieces(b, 5000)
	if out := b.Output(10); b.String() != all[:100]+"\n...\n" || out.String() != all[:10] || out.Size != 5000 || !out.Truncated {
		t.Errorf("got %q and %+v", b, out)
	}
}
