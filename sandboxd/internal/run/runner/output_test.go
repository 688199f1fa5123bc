package runner

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/internal/state/store"
)

const inlineBytes = int(api.InlineOutputBytes)

func TestOutputIsInlineUpToTheCapAndStoredBeyond(t *testing.T) {
	fill := strings.Repeat("x", inlineBytes)
	s := newStore(t, 0)
	for _, c := range []struct {
		name, stream string
		inline       int
		text         bool
	}{
		{"empty", "", 0, true},
		{"binary", "a\xff", 2, false},
		{"ends inside a character", "a\xe2\x82", 3, false},
		{"exactly the cap", fill, inlineBytes, true},
		{"one more", fill + "y", inlineBytes, true},
		{"character ends at the cap", fill[4:] + "😀y", inlineBytes, true},
		{"one byte of a character fits", fill[1:] + "😀", inlineBytes - 1, true},
		{"three bytes of a character fit", fill[3:] + "😀", inlineBytes - 3, true},
		{"binary at the cap", fill[1:] + "\xffy", inlineBytes, false},
		{"binary beyond the cap", fill + "\xff", inlineBytes, true},
	} {
		for _, chunk := range []int{1000, inlineBytes, 2 * inlineBytes} {
			stream := newCapture(s)
			for part := range slices.Chunk([]byte(c.stream), chunk) {
				_, err := stream.Write(part)
				must(t, err)
			}
			out, spilled := stream.inline(false), len(c.stream) > inlineBytes
			id, err := stream.commit()
			must(t, err)
			if out.String() != c.stream[:c.inline] || (out.Text != nil) != c.text || int(out.Size) != len(c.stream) ||
				out.Truncated != spilled || (id != "") != spilled {
				t.Fatalf("%s: %d of %d bytes inline, text %v, truncated %v, id %q",
					c.name, len(out.Bytes()), out.Size, out.Text != nil, out.Truncated, id)
			}
			if spilled && stored(t, s, id) != c.stream {
				t.Fatalf("%s: the stored stream differs", c.name)
			}
		}
	}
}

func stored(t *testing.T, s *store.Store, id api.FileID) string {
	handle, err := s.Get(id)
	must(t, err)
	content, err := io.ReadAll(handle.File())
	must(t, errors.Join(err, handle.Close()))
	return string(content)
}

func TestOutputCutByTheLimitIsTruncated(t *testing.T) {
	if out := new(capture).inline(true); !out.Truncated {
		t.Fatalf("got %+v", out)
	}
}

func TestAFailingStoreFailsTheWrite(t *testing.T) {
	stream := newCapture(newStore(t, 1))
	defer stream.discard()
	if _, err := stream.Write(make([]byte, inlineBytes+1)); !errors.Is(err, store.ErrTooLarge) {
		t.Fatalf("got %v", err)
	}
}
