package terminal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

func folderAt(path string) *folder { return &folder{path: path, log: slog.New(slog.DiscardHandler)} }

func wantNoRoom(t *testing.T, f *folder) {
	t.Helper()
	_, err := f.create(api.Terminal{ID: "refused"}, "")
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != api.CodeQuotaExceeded || refusal.Field != "record" {
		t.Errorf("got %v", err)
	}
}

func TestAFullRecordingEndsWithAMarkerThatACrashDoesNotLose(t *testing.T) {
	for reason, others := range map[string]api.Size{"it is full": 0, "the workspace's recordings are full": api.MaxRecordedBytes - api.MiB} {
		f := folderAt(t.TempDir())
		f.charge(0, others)
		r := must(f.create(api.Terminal{ID: "a", Name: "main"}, "xterm"))
		chunk := bytes.Repeat([]byte("x"), chunkBytes)
		for range int(api.MaxRecordingBytes)/chunkBytes + 1 {
			r.output(chunk)
		}
		r.output([]byte("late"))
		if others > 0 {
			wantNoRoom(t, f)
		}

		found := must(folderAt(f.path).load())[0]
		if found.Name != "main" || found.State != api.TerminalEnded || !strings.Contains(found.Recording.Stopped, reason) ||
			found.Recording.Size > min(api.MaxRecordingBytes, api.MaxRecordedBytes-others) {
			t.Errorf("got %+v with %+v", found, found.Recording)
		}
		file := must(f.open(found))
		cast := bytes.TrimSpace(must(io.ReadAll(file)))
		var code, label string
		must(0, json.Unmarshal(cast[bytes.LastIndexByte(cast, '\n'):], &[]any{new(float64), &code, &label}))
		if code != "m" || label != found.Recording.Stopped {
			t.Errorf("the last event is %q, %.50q", code, label)
		}
		must(0, file.Close())
		r.close(found)
	}
}

func TestAFullDiskStopsARecordingAndSaysSo(t *testing.T) {
	r := must(folderAt(t.TempDir()).create(api.Terminal{ID: "a"}, ""))
	must(0, r.file.Close())
	r.file = must(os.OpenFile("/dev/full", os.O_WRONLY, 0))
	r.output([]byte("lost"))
	if got := r.close(api.Terminal{}).Recording.Stopped; !strings.Contains(got, "no space left") {
		t.Errorf("got %q", got)
	}
}

func TestRecordingsAreCountedAfterARestartAndOnlyDeletingMakesRoom(t *testing.T) {
	before := folderAt(t.TempDir())
	for i := range api.MaxRecordings {
		must(0, os.WriteFile(before.file(fmt.Sprint(i), castSuffix), []byte("{}\n"), 0o600))
	}
	f := folderAt(before.path)
	all := must(f.load())
	wantNoRoom(t, f)
	must(0, f.remove(all[0]))
	must(f.create(api.Terminal{ID: "new"}, "")).close(api.Terminal{})
	wantNoRoom(t, f)
}
