package harness

import (
	"testing"

	"github.com/sandboxd/sandboxd/client/api"
)

// HostOnly keeps a test that does not depend on the cgroup version out of the
// guest, where it would only repeat the host's run, slowly.
func HostOnly(t testing.TB) {
	t.Helper()
	if Guest() {
		t.Skip("does not depend on the cgroup version, and runs on the host")
	}
}

// Scale shrinks an amount of data to what an emulated CPU moves in good time.
func Scale(onHost api.Size) api.Size {
	if Guest() {
		return onHost / 8
	}
	return onHost
}
