package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client"
	"github.com/sandboxd/sandboxd/client/api"
)

func TestAColonNamesAWorkspaceOnlyBeforeAnySlash(t *testing.T) {
	for arg, want := range map[string]place{
		"w:":      {true, "w", ""},
		"w:/a:b":  {true, "w", "/a:b"},
		":a":      {true, "", "a"}, // an unset variable, which must not become a local name
		"./a:b":   {path: "./a:b"},
		"dir/a:b": {path: "dir/a:b"},
		"-":       {path: "-"},
	} {
		if got := parsePlace(arg); got != want {
			t.Errorf("%q: %+v", arg, got)
		}
	}
}

func TestCapturedTextStaysTextWhenItIsCut(t *testing.T) {
	var c capture
	for range api.InlineOutputBytes {
		_, _ = c.Write([]byte("€"))
	}
	if out := c.output(); !out.Truncated || out.Size != 3*api.InlineOutputBytes || out.Text == nil ||
		*out.Text != strings.Repeat("€", int(api.InlineOutputBytes)/3) {
		t.Errorf("%.100q of %v", out, out.Size)
	}
}

func TestAWorkspaceNeverGetsAPrivateDaemon(t *testing.T) {
	t.Setenv(client.SocketEnv, "")
	var stderr strings.Builder
	a := &app{stderr: &stderr, defaultSocket: filepath.Join(t.TempDir(), "none")}
	if status := a.execute(t.Context(), []string{"workspace", "create"}); status != exitUsage || a.daemon != nil {
		t.Errorf("%v: %s", status, stderr.String())
	}
}
