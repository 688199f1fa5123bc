package config

import "testing"

func TestOnlyTheMainDaemonGetsIsolatesUsualRoot(t *testing.T) {
	main, other, told := Default(), Default(), Default()
	other.StateDir, told.Isolate.Root = "/srv/judge/", "/srv/boxes"
	for want, cfg := range map[string]Config{"/var/local/lib/isolate": main, "/srv/judge-boxes": other, "/srv/boxes": told} {
		if got := cfg.IsolateRoot(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
