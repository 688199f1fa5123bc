package e2e_test

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

func TestStatusSaysWhatTheHostEnforces(t *testing.T) {
	s := shared.Status(t)
	if !s.Ready || len(s.Enforced) == 0 || s.Cores.Total < 1 || !slices.Contains([]string{"v1", "v2"}, s.Cgroup) {
		t.Errorf("got %+v", s)
	}
	if harness.Guest() && s.Cgroup != "v2" {
		t.Errorf("the guest runs on cgroup %s", s.Cgroup)
	}
}

func TestPlainJSONRunsAProgram(t *testing.T) {
	reply := shared.HTTP(t, "POST", "/v1/runs", `{"argv":["cat","-","a"],"stdin":{"text":"2 "},"files":{"a":{"base64":"Mwo="}}}`)
	if reply.Code != http.StatusOK || !json.Valid([]byte(reply.Body)) || strings.Contains(reply.Body, `"signal"`) {
		t.Fatalf("got %+v", reply)
	}
	for _, want := range []string{`"status":"ok"`, `"exit_code":0`, `"cpu_ms":`, `"wall_ms":`, `"memory_bytes":`,
		`"stdout":{"text":"2 3\n","size":4,"truncated":false}`, `"stderr":{"text":"","size":0,"truncated":false}`} {
		if !strings.Contains(reply.Body, want) {
			t.Errorf("%s lacks %s", reply.Body, want)
		}
	}
}

func TestFilesAreStoredByContentUntilDeleted(t *testing.T) {
	const content = "raw \x00\xff bytes"
	want := api.File{ID: api.FileID(fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(content)))), Size: api.Size(len(content))}
	for range 2 {
		if got, err := shared.Client.Upload(t.Context(), strings.NewReader(content)); err != nil || got != want {
			t.Fatalf("uploaded %+v (%v), want %+v", got, err, want)
		}
	}
	if got, err := shared.Client.Stat(t.Context(), want.ID); err != nil || got != want {
		t.Errorf("stat gave %+v (%v), want %+v", got, err, want)
	}
	if got := shared.Download(t, want.ID); got != content {
		t.Errorf("downloaded %q", got)
	}

	harness.Must(t, shared.Client.Delete(t.Context(), want.ID))
	for _, method := range []string{"GET", "DELETE"} {
		shared.HTTP(t, method, "/v1/files/"+string(want.ID), "").WantError(t, http.StatusNotFound)
	}
	if _, err := shared.Client.Stat(t.Context(), want.ID); !errors.Is(err, client.ErrNotFound) {
		t.Errorf("stat after delete: %v", err)
	}
}

func TestFileIDCannotNameAHostPath(t *testing.T) {
	escape := strings.Repeat("/..", 8) + canary(t)
	for _, id := range []string{escape, "sha256:" + escape, "sha256:" + strings.ReplaceAll(escape, "/", "%2f")} {
		for _, method := range []string{"GET", "DELETE"} {
			if reply := shared.HTTP(t, method, "/v1/files/"+id, ""); reply.Code != 400 && reply.Code != 404 {
				t.Errorf("%s %s: %+v", method, id, reply)
			}
		}
	}
}

func TestUploadIsStreamed(t *testing.T) {
	harness.HostOnly(t)
	d := harness.Start(t, "")
	peak := func() api.Size { return d.Memory(t, "VmHWM") }
	before := peak()
	d.Upload(t, io.LimitReader(letters('s'), int64(bulk())))
	if grown := peak() - before; grown > bulkMemory() {
		t.Errorf("an upload of %d bytes grew the daemon by %d", bulk(), grown)
	}
}
