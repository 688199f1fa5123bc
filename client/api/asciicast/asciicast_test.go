package asciicast

import (
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const splitText = "aé€😀\x1b[0m\r\n\xff\xf0\x9f"

func TestACastHoldsWholeCharactersWhereverTheStreamIsCut(t *testing.T) {
	for size := 1; size <= len(splitText); size++ {
		var out strings.Builder
		cast, _ := NewWriter(&out, 80, 24, "xterm")
		for chunk := range slices.Chunk([]byte(splitText), size) {
			_, _ = cast.Write(chunk)
		}
		cast.Resize(100, 30)
		if err := cast.Flush(); err != nil {
			t.Fatal(err)
		}
		header, events, _ := strings.Cut(out.String(), "\n")
		if !strings.HasPrefix(header, `{"version":2,"width":80,"height":24,"timestamp":`) || !strings.HasSuffix(header, `,"env":{"TERM":"xterm"}}`) {
			t.Fatal(header)
		}
		data, last := map[string]string{}, 0.0
		for line := range strings.Lines(events) {
			var at float64
			var code, text string
			if err := json.Unmarshal([]byte(line), &[]any{&at, &code, &text}); err != nil || at < last {
				t.Fatal(line, err)
			}
			data[code], last = data[code]+text, at
		}
		if data["o"] != "aé€😀\x1b[0m\r\n\ufffd\ufffd\ufffd" || data["r"] != "100x30" {
			t.Errorf("in pieces of %d: %q", size, data)
		}
	}
}

func TestACastReportsAFullDisk(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = full.Close() }()
	cast, _ := NewWriter(full, 80, 24, "")
	if _, err := cast.Write([]byte("x")); !errors.Is(err, syscall.ENOSPC) || !errors.Is(cast.Flush(), syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
}
