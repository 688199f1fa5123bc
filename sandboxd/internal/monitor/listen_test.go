package monitor

import (
	"net"
	"os"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// socketPath is short, as a test's own directory may be too long for a socket.
func socketPath(t *testing.T) string {
	dir, err := os.MkdirTemp("", "listen")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir + "/s"
}

func TestTheSocketIsClosedToOthers(t *testing.T) {
	for want, group := range map[os.FileMode]int{0o600: -1, 0o660: os.Getegid()} {
		path := socketPath(t)
		listener, err := listen(path, group)
		must(t, err)
		info, err := os.Stat(path)
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("the mode is %v, want %v", got, want)
		}
		must(t, listener.Close())
	}
}

func TestListenReplacesOnlyAStaleSocket(t *testing.T) {
	path := socketPath(t)
	refusedWith := func(words string) {
		t.Helper()
		if _, err := listen(path, -1); err == nil || !strings.Contains(err.Error(), words) {
			t.Fatalf("got %v, want %q", err, words)
		}
	}
	must(t, os.WriteFile(path, nil, 0o600))
	refusedWith("not a socket")
	must(t, os.Remove(path))

	first, err := listen(path, -1)
	must(t, err)
	refusedWith("another process")

	first.(*net.UnixListener).SetUnlinkOnClose(false)
	must(t, first.Close())
	second, err := listen(path, -1)
	must(t, err)
	must(t, second.Close())
}
