package trial

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"testing"
)

// writeInPieces writes size seeded bytes in pieces of any length, and returns them.
func writeInPieces(t *testing.T, w io.Writer, size int) []byte {
	t.Helper()
	random := rand.New(rand.NewPCG(1, uint64(size)))
	all := make([]byte, size)
	for i := range all {
		all[i] = byte('a' + random.IntN(26))
	}
	for rest := all; len(rest) > 0; {
		n, err := w.Write(rest[:min(len(rest), 1+random.IntN(1<<random.IntN(18)))])
		if err != nil {
			t.Fatal(err)
		}
		rest = rest[n:]
	}
	return all
}

func TestSpoolUsesTheDiskOnlyWhileItMust(t *testing.T) {
	for size, files := range map[int]int{0: 0, spoolMemory: 0, spoolMemory + 1: 1, 4 * spoolMemory: 1} {
		s := &spool{dir: t.TempDir()}
		want := writeInPieces(t, s, size)
		if got, err := io.ReadAll(s.reader()); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%d bytes came back as %d others (%v)", size, len(got), err)
		}
		during, _ := os.ReadDir(s.dir)
		s.close()
		after, _ := os.ReadDir(s.dir)
		if len(during) != files || len(after) != 0 {
			t.Errorf("%d bytes took %d files and left %d", size, len(during), len(after))
		}
	}
}

func TestClearScratchRemovesLeftovers(t *testing.T) {
	s := &spool{dir: t.TempDir()}
	defer s.close()
	writeInPieces(t, s, spoolMemory+1)
	if err := ClearScratch(s.dir); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(s.dir); err != nil || len(left) != 0 {
		t.Errorf("left %v (%v)", left, err)
	}
}
