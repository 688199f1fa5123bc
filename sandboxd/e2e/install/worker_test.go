package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sandboxd/sandboxd/sandboxd/e2e/harness"
)

const natsURL = "nats://127.0.0.1:4222"

// worker leaves the unit running, for the upgrade and the removal to deal with.
func (m machine) worker(t *testing.T) {
	// The guest's driver builds it into the folder of this test's binary.
	server := filepath.Join(filepath.Dir(os.Args[0]), "nats-server")
	run(t, "systemd-run", "--unit=test-nats", server, "--jetstream", "--addr=127.0.0.1", "--store_dir=/tmp/nats", "--auth=secret")
	harness.Must(t, os.WriteFile(workerEnv, []byte("NATS_URL="+natsURL+"\nNATS_TOKEN=secret\nWORKER_FLAGS=--name judge1\n"), 0o600))
	run(t, "systemctl", "enable", "--now", "sandboxd-worker")

	// This user has no access to the daemon's socket.
	judge := as("outsider", "env", "NATS_TOKEN=secret", "sandboxctl", "--json", "judge", "--nats", natsURL, "/tmp/sum", "/tmp/sum/main.c")
	wantText(t, run(t, judge...), `"verdict": "accepted"`, `"host": "judge1"`)
}

func wantNoWorker(t *testing.T) {
	t.Helper()
	if state, _ := try("systemctl", "is-active", "sandboxd-worker"); state != "inactive" {
		t.Errorf("the worker is %s", state)
	}
	wantPaths(t, false, "/etc/systemd/system/*/sandboxd-worker.service")
	harness.Must(t, os.Remove(workerEnv))
}

const workerEnv = "/etc/sandboxd/worker.env"
