package judge0

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/sandboxd/sandboxd/client/internal/compat/gateway/gatewaytest"
)

// zipOf takes names and contents in pairs.
func zipOf(t *testing.T, mode fs.FileMode, files ...string) []byte {
	t.Helper()
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	for i := 0; i < len(files); i += 2 {
		header := &zip.FileHeader{Name: files[i], Method: zip.Deflate}
		header.SetMode(mode)
		w, err := archive.CreateHeader(header)
		gatewaytest.Must(t, err)
		_, err = w.Write([]byte(files[i+1]))
		gatewaytest.Must(t, err)
	}
	gatewaytest.Must(t, archive.Close())
	return buf.Bytes()
}

func TestUnsafeArchivesAreRefused(t *testing.T) {
	for want, data := range map[string][]byte{
		`"../x" is not a relative`: zipOf(t, 0o644, "../x", ""),
		`"/x" is not a relative`:   zipOf(t, 0o644, "/x", ""),
		"not a regular file":       zipOf(t, fs.ModeSymlink, "x", "y"),
		"name of the source":       zipOf(t, 0o644, "main.c", ""),
		"file and a folder":        zipOf(t, 0o644, "main.c/x", ""),
		"unpacks to more":          zipOf(t, 0o644, "x", strings.Repeat("0", maxExtractBytes+1)),
		"not a usable zip":         []byte("text"),
	} {
		if _, err := unzip(data, "main.c"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestCallbacksGoOnlyToListedHosts(t *testing.T) {
	c, _ := newCallbacks([]string{"judge.test", "hook.test:8080"})
	for url, want := range map[string]bool{
		"https://JUDGE.test/x": true, "http://judge.test:80": true, "http://hook.test:8080/": true,
		"http://judge.test:22": false, "http://hook.test/": false, "http://judge.test@other.test": false, "ftp://judge.test": false,
	} {
		if err := c.check(url); (err == nil) != want {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
